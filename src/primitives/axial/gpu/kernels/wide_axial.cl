/* An extreme along Z of f64, without programs. A thread makes one sample. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_volume_plan *plan = &a->own.volume;
    const u32 rest = BLOCK / a->blocks_across, image = rest / a->blocks_down, y = rest % a->blocks_down;
    const int sample = (int)(BLOCK % a->blocks_across) * THREADS + THREAD;
    const int x = sample / a->channels, channel = sample % a->channels;
    if (x >= a->width)
        return;
    GLOBAL const int *reach = (GLOBAL const int *)(constants + plan->reaches_at) + 2 * (image % plan->depth);
    GLOBAL const int *list = (GLOBAL const int *)(constants + plan->list_at) + reach[0];
    GLOBAL const u8 *column = source + row_offset(&a->source, 0, y) + x * a->source.stride_x +
                              channel * a->source.stride_channel +
                              image / plan->depth * plan->source_depth * a->source.stride_batch;
    pxf_wide_key found = 0;
    UNROLL_SOME
    for (int k = 0; k < reach[1]; k++) {
        const pxf_wide_key bits = *(GLOBAL const pxf_wide_key *)(column + list[k] * a->source.stride_batch);
        const pxf_wide_key key = KEYS ? pxf_wide_key_of(bits, GREATEST) : bits;
        found = k == 0 || (key > found) == GREATEST ? key : found;
    }
    *(GLOBAL pxf_wide_key *)(target + row_offset(&a->target, image, y) + x * a->target.stride_x +
                             channel * a->target.stride_channel) = KEYS ? pxf_bits_of_wide_key(found) : found;
}
