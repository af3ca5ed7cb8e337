/* The second step: joins nodes across the faces of tiles. */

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
