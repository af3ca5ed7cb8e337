/* The two steps that join nodes. A block has a tile, a box of words. The first step turns samples into bits and joins
 * within the tile, in local memory. The second joins across the tile's faces. DEEP is set for a volume. */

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

#if IN_TILES
/* Bit k is the top bit of byte k. */
PXF_INLINE u32 gather_signs(u32 word) {
    return (word & 0x80808080U) * 0x00204081U >> 28;
}

/* The samples that are not 0, and those that are seeds. */
PXF_INLINE uint2 read_word(const pxf_kernel_arguments *a, GLOBAL const u8 *from, int across) {
    const int pixels = pixels_in_word(a, across);
    u32 words[PXF_WORD_BITS / 4 + 1], bits = 0, seeds = 0;
    if (a->source.stride_x != 1 ||
        (int)a->width - across * PXF_WORD_BITS < PXF_WORD_BITS + items_after_group(from, 1)) {
        for (int k = 0; k < pixels; k++) {
            const u32 sample = from[k * a->source.stride_x];
            bits |= (u32)(sample != 0) << k;
            seeds |= sample >> 7 << k;
        }
        return MAKE_UINT2(bits, seeds);
    }
    if (are_vectors_global(from, PXF_WORD_BITS / 4)) {
        read_vectors_global(from, words, PXF_WORD_BITS / 4);
    } else {
        read_words_global(from, words, PXF_WORD_BITS / 4);
        align_words(words, PXF_WORD_BITS / 4, shift_of_global(from));
    }
    UNROLL
    for (int i = 0; i < PXF_WORD_BITS / 4; i++) {
        bits |= gather_signs(((words[i] & 0x7F7F7F7FU) + 0x7F7F7F7FU) | words[i]) << 4 * i;
        seeds |= gather_signs(words[i]) << 4 * i;
    }
    return MAKE_UINT2(bits, seeds);
}

/* A node that starts beneath another has that as its parent, which takes no search. Any other is a root. */
PXF_INLINE void plant_nodes(const pxf_kernel_arguments *a, FOREST parents, const site *at, u32 bits) {
    const u32 above = bits_beside(a, at, 0, -1, 0), reach = reach_beside(a, at, -1, 0);
    for (u32 starts = pxf_run_starts(bits, 0), node = at->thread * NODE_PITCH; starts; starts &= starts - 1, node++)
        *PARENT(node) =
            starts & (0 - starts) & reach ? word_beside(a, at, 0, -1, 0) * NODE_PITCH + node_at(above, starts) : node;
}

/* The pixels that count towards a weight. */
PXF_INLINE u32 counted_pixels(const pxf_kernel_arguments *a, const site *at, u32 seeds) {
    const pxf_components_plan *plan = &a->own.components;
    if (!plan->weighs_edge)
        return plan->weighs_seeds ? seeds : ~0U;
    if (at->y == 0 || at->y == a->height - 1 || (plan->depth > 1 && (at->z == 0 || at->z == plan->depth - 1)))
        return ~0U;
    return (at->x == 0 ? 1U : 0U) | (at->x == plan->words - 1 ? 1U << (pixels_in_word(a, at->x) - 1) : 0U);
}

/* Every node's parent is its root. A root's entry becomes its tree's weight. */
PXF_INLINE void weigh_trees(const pxf_kernel_arguments *a, const plane *in, FOREST parents, const site *at, u32 bits,
                            u32 counted, u32 roots) {
    const u32 first = at->thread * NODE_PITCH;
    BARRIER();
    for (u32 left = roots; left; left &= left - 1)
        *PARENT(first + count_bits(pxf_through_lowest(left)) - 1) = 0;
    BARRIER();
    for (u32 starts = pxf_run_starts(bits, 0), k = 0; starts; starts &= starts - 1, k++) {
        const u32 weight = count_bits(pxf_runs_from(bits, starts & (0 - starts)) & counted);
        const u32 root = roots >> k & 1 ? first + k : *PARENT(first + k);
        if (weight)
            add_atomically(PARENT(root), weight);
    }
    BARRIER();
    for (u32 left = roots; left; left &= left - 1) {
        const u32 k = count_bits(pxf_through_lowest(left)) - 1;
        in->weights[slot_of(a, at->word * WORD_NODES + k)] = *PARENT(first + k);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 tile_bits[THREADS], tile_words[THREADS], parents[THREADS * NODE_PITCH];
    const pxf_kernel_arguments *a = &arguments;
    const int thread = THREAD;
    const plane in = plane_of_block(a, work);
    site at = site_of(a, in.block, thread);
    at.bits = tile_bits;
    at.thread = thread;
    uint2 samples = MAKE_UINT2(0, 0);
    if (at.exists) {
        samples = read_word(a, source + word_offset(a, &a->source, &in, at.x, at.y, at.z), at.x);
        samples.x ^= a->own.components.inverted ? ~0U >> (PXF_WORD_BITS - pixels_in_word(a, at.x)) : 0;
    }
    const u32 bits = samples.x, first = thread * NODE_PITCH;
    const int nodes = count_nodes(bits);
    tile_bits[thread] = bits;
    tile_words[thread] = at.word;
    BARRIER();
    plant_nodes(a, parents, &at, bits);
    BARRIER();
    if (bits)
        join_word(a, parents, &at, bits);
    BARRIER();

    u32 roots = 0;
    for (int k = 0; k < nodes; k++) {
        const u32 root = find_root(a, parents, first + k);
        roots |= (u32)(root == first + k) << k;
        in.parents[slot_of(a, at.word * WORD_NODES + k)] =
            tile_words[root / NODE_PITCH] * WORD_NODES + root % NODE_PITCH;
        if (!NUMBERS)
            lower_atomically(PARENT(first + k), root);
    }
    if (at.exists) {
        in.bits[at.word] = bits;
        in.roots[at.word] = roots;
    }
#if !NUMBERS
    weigh_trees(a, &in, parents, &at, bits, at.exists ? counted_pixels(a, &at, samples.y) : 0, roots);
#endif
}
#else
KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const plane in = plane_of_block(a, work);
    site at = site_of(a, in.block, THREAD);
    at.bits = in.bits;
    const bool is_inner = is_in_tile(&at, -1, -1, DEEP ? -1 : 0) && is_in_tile(&at, 1, DEEP ? 1 : 0, 0);
    const u32 bits = at.exists && !is_inner ? in.bits[at.word] : 0;
    if (bits)
        join_word(a, in.parents, &at, bits);
}
#endif
