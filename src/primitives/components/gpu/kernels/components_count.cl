/* Turns each block's count of roots into that of all before it. One block has a plane. The target is the report. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 sums[2 * THREADS];
    const pxf_kernel_arguments *a = &arguments;
    const int thread = THREAD;
    const plane in = plane_of_block(a, work);
    const u32 blocks = (a->own.components.word_count - 1) / THREADS + 1, share = (blocks - 1) / THREADS + 1;
    const u32 first = min(thread * share, blocks), end = min(first + share, blocks);
    u32 sum = 0;
    for (u32 i = first; i < end; i++)
        sum += in.totals[i];
    sum = sum_before(sums, thread, sum);
    for (u32 i = first; i < end; i++) {
        const u32 total = in.totals[i];
        in.totals[i] = sum;
        sum += total;
    }
    if (thread == THREADS - 1 && a->own.components.reports)
        ((GLOBAL u32 *)(target + row_offset(&a->target, in.volume, 0)))[in.channel] = sum;
}
