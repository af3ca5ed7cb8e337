/* Gives the root of each tile's tree the plane's root as its parent, and its weight. No other node is a parent, so none
 * is then more than two steps from its root. A block has THREADS words that follow each other. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const int thread = THREAD;
    const plane in = plane_of_block(a, work);
    const u32 word = in.block * THREADS + thread;
    const bool exists = word < a->own.components.word_count;
    u32 roots = exists ? in.roots[word] : 0;
    for (u32 left = roots; left; left &= left - 1) {
        const u32 node = word * WORD_NODES + count_bits(pxf_through_lowest(left)) - 1;
        const u32 root = find_root(a, in.parents, node);
        if (root == node)
            continue;
        roots ^= left & (0 - left);
        lower_atomically(in.parents + slot_of(a, node), root);
#if !NUMBERS
        /* Stopping at `least` keeps the sum within 32 bits, and the threads of a large object out of each other's way.
         */
        const u32 weight = in.weights[slot_of(a, node)];
        if (weight && PEEK(in.weights + slot_of(a, root)) < a->own.components.least)
            add_atomically(in.weights + slot_of(a, root), weight);
#endif
    }
#if NUMBERS
    SHARED u32 sums[2 * THREADS];
    const u32 before = sum_before(sums, thread, count_bits(roots));
    if (exists)
        in.roots[word] = before << WORD_NODES | roots;
    if (thread == 0)
        in.totals[in.block] = sums[THREADS - 1];
#endif
}
