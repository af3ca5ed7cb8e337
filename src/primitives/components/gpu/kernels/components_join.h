/* What the two steps that join nodes share. A block has a tile, a box of words. IN_TILES is set for the step that joins
 * within it, and DEEP for a volume. */

/* A thread's word. `sides` are the tile's, and `place` is the word's in it. */
typedef struct site {
    int x, y, z, place_x, place_y, place_z, side_x, side_y, side_z;
    u32 word; /* in the plane */
    bool exists;
#if IN_TILES
    LOCAL const u32 *bits;
    int thread;
#else
    GLOBAL const u32 *bits;
#endif
} site;

PXF_INLINE site site_of(const pxf_kernel_arguments *a, u32 tile, int thread) {
    const pxf_components_plan *plan = &a->own.components;
    const u32 rest = tile / plan->tiles_across;
    site at;
    at.side_x = 1 << plan->tile_shift_x;
    at.side_y = 1 << plan->tile_shift_y;
    at.side_z = THREADS >> (plan->tile_shift_x + plan->tile_shift_y);
    at.place_x = thread & (at.side_x - 1);
    at.place_y = thread >> plan->tile_shift_x & (at.side_y - 1);
    at.place_z = thread >> (plan->tile_shift_x + plan->tile_shift_y);
    at.x = (int)(tile % plan->tiles_across) * at.side_x + at.place_x;
    at.y = (int)(rest % plan->tiles_down) * at.side_y + at.place_y;
    at.z = (int)(rest / plan->tiles_down) * at.side_z + at.place_z;
    at.word = ((u32)at.z * a->height + at.y) * plan->words + at.x;
    at.exists = at.x < plan->words && at.y < a->height && at.z < plan->depth;
    return at;
}

PXF_INLINE bool is_in_tile(const site *at, int dx, int dy, int dz) {
    return (u32)(at->place_x + dx) < (u32)at->side_x && (u32)(at->place_y + dy) < (u32)at->side_y &&
           at->place_z + dz >= 0;
}

/* A neighbour's number among the words that the step sees. */
PXF_INLINE u32 word_beside(const pxf_kernel_arguments *a, const site *at, int dx, int dy, int dz) {
#if IN_TILES
    return at->thread + (dz * at->side_y + dy) * at->side_x + dx;
#else
    return at->word + (u32)(dz * a->height + dy) * a->own.components.words + dx;
#endif
}

/* 0 where it sees none. */
PXF_INLINE u32 bits_beside(const pxf_kernel_arguments *a, const site *at, int dx, int dy, int dz) {
    const bool is_seen = IN_TILES ? is_in_tile(at, dx, dy, dz)
                                  : (u32)(at->x + dx) < (u32)a->own.components.words &&
                                        (u32)(at->y + dy) < (u32)a->height && at->z + dz >= 0;
    return is_seen ? at->bits[word_beside(a, at, dx, dy, dz)] : 0;
}

PXF_INLINE u32 reach_beside(const pxf_kernel_arguments *a, const site *at, int dy, int dz) {
    return pxf_run_reach(bits_beside(a, at, 0, dy, dz), 0, a->own.components.diagonal);
}

/* Each pair of words is joined by one of the two steps. */
PXF_INLINE bool is_due(const site *at, int dx, int dy, int dz) {
    return is_in_tile(at, dx, dy, dz) == IN_TILES;
}

/* With the word straight across in an earlier row. A contact is left out where nearer rows bridge it. */
PXF_INLINE void join_across(const pxf_kernel_arguments *a, FOREST parents, const site *at, u32 bits, int dy, int dz) {
    const bool diagonal = a->own.components.diagonal;
    const u32 earlier = bits_beside(a, at, 0, dy, dz), starts = pxf_run_starts(bits, 0);
    u32 contacts = (starts & pxf_run_reach(earlier, 0, diagonal)) |
                   (pxf_run_starts(earlier, 0) & pxf_run_reach(bits, 0, diagonal));
    if (IN_TILES && !dz)
        contacts &= ~starts; /* see plant_nodes */
    if (contacts && dz)
        contacts &= dy ? ~(reach_beside(a, at, 0, -1) | reach_beside(a, at, dy, 0))
                       : ~(reach_beside(a, at, -1, 0) & reach_beside(a, at, -1, -1));
    /* In a tangle most contacts are between the same two trees. */
    for (u32 last_one = 0, last_other = 0; contacts; contacts &= contacts - 1) {
        const u32 one = PEEK(PARENT(word_beside(a, at, 0, 0, 0) * NODE_PITCH + node_at(bits, contacts)));
        const u32 other = PEEK(PARENT(word_beside(a, at, 0, dy, dz) * NODE_PITCH + node_at(earlier, contacts)));
        if (one != other && (one != last_one || other != last_other))
            unite(a, parents, one, other);
        last_one = one;
        last_other = other;
    }
}

/* Whether the pixel at the word's end towards `side` is set, in the word beside it or straight across. */
PXF_INLINE bool is_set_at_end(const pxf_kernel_arguments *a, const site *at, int side, bool beside, int dy, int dz) {
    return bits_beside(a, at, beside ? side : 0, dy, dz) >> ((side > 0) != beside ? PXF_WORD_BITS - 1 : 0) & 1;
}

/* Whether both are. */
PXF_INLINE bool is_pair_set(const pxf_kernel_arguments *a, const site *at, int side, int dy, int dz) {
    if (!DEEP && dz)
        return false;
    return is_set_at_end(a, at, side, false, dy, dz) && is_set_at_end(a, at, side, true, dy, dz);
}

/* The word's first or last pixel with the next word's of the same or an earlier row, unless two other pixels lead
 * there. */
PXF_INLINE void join_end(const pxf_kernel_arguments *a, FOREST parents, const site *at, u32 bits, int side, int dy,
                         int dz) {
    const u32 own = side < 0 ? 1 : 1U << (PXF_WORD_BITS - 1), other = side < 0 ? 1U << (PXF_WORD_BITS - 1) : 1;
    if (!(bits & own) || !is_due(at, side, dy, dz) || !is_set_at_end(a, at, side, true, dy, dz))
        return;
    const bool is_bridged = dy == 0 && dz == 0
                                ? is_pair_set(a, at, side, -1, 0) || is_pair_set(a, at, side, 0, -1)
                                : is_set_at_end(a, at, side, false, dy, dz) || is_set_at_end(a, at, side, true, 0, 0);
    if (is_bridged)
        return;
    unite(a, parents, word_beside(a, at, 0, 0, 0) * NODE_PITCH + node_at(bits, own),
          word_beside(a, at, side, dy, dz) * NODE_PITCH + node_at(bits_beside(a, at, side, dy, dz), other));
}

/* The earlier rows are, in this order: the one above, the one behind, and those above and below that. */
PXF_INLINE void join_word(const pxf_kernel_arguments *a, FOREST parents, const site *at, u32 bits) {
    const bool diagonal = a->own.components.diagonal;
    UNROLL
    for (int row = 0; row < (DEEP ? 4 : 1); row++) {
        const int dy = row == 3 ? 1 : row % 2 - 1, dz = row ? -1 : 0;
        if ((diagonal || row < 2) && is_due(at, 0, dy, dz))
            join_across(a, parents, at, bits, dy, dz);
        if (diagonal) {
            join_end(a, parents, at, bits, -1, dy, dz);
            join_end(a, parents, at, bits, 1, dy, dz);
        }
    }
    join_end(a, parents, at, bits, -1, 0, 0);
}
