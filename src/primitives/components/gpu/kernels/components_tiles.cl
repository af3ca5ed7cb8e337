/* The first step: turns the samples of a tile into bits, and joins and weighs its nodes in local memory. */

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
