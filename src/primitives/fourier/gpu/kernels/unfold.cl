/* Makes the image that `fft` or, with SPECTRUM, `spectrum` gives from the half spectrum, through the store program.
 * A thread takes a pixel. The spectrum is stored by columns, so a block takes a few rows, a sector of each column. */

/* `mirrored` is set for the half that is not stored, which is the conjugate of the mirror image. */
PXF_INLINE float result_sample(GLOBAL u8 *work, const pxf_transform_plan *plan, u32 image, int column, int y,
                               bool mirrored, int channel) {
    const i64 plane = (i64)image * plan->planes + (SPECTRUM ? channel : channel / 2);
    const complex_number value = *spectrum_number(work, plan, plane, column, y);
    if (!SPECTRUM)
        return channel % 2 ? (mirrored ? 0.0f - value.y : value.y) : value.x;
    const float largest = pxf_from_bits(*plane_maximum(work, plan, plane));
    return largest > 0.0f ? value.x / largest * 255.0f : value.x;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_transform_plan *plan = &a->own.plan;
    transform_images images;
    images.side = side;
    images.target = target;
    prepare_programs(&images.data, local_constants, constants, &a->side);

    const u32 rest = BLOCK / a->blocks_across, image = rest / a->blocks_down;
    const int x = (int)(BLOCK % a->blocks_across) * (THREADS / BLOCK_ROWS) + THREAD / BLOCK_ROWS;
    const int y = (int)(rest % a->blocks_down) * BLOCK_ROWS + THREAD % BLOCK_ROWS;
    if (x >= plan->width || y >= plan->height)
        return;
    const int kx = SPECTRUM ? (int)pxf_index_wrap(x - plan->width / 2, plan->width) : x;
    const int ky = SPECTRUM ? (int)pxf_index_wrap(y - plan->height / 2, plan->height) : y;
    const bool mirrored = kx >= spectrum_columns(plan);
    const int column = ((GLOBAL const int *)(constants + plan->kx_at))[mirrored ? plan->width - kx : kx];
    const int row = mirrored && ky ? plan->height - ky : ky;
    NO_UNROLL
    for (int item = 0; item < a->channels / STORE_IN_COUNT; item++) {
        u32 in[STORE_IN_COUNT];
        UNROLL
        for (int c = 0; c < STORE_IN_COUNT; c++)
            in[c] = pxf_bits(result_sample(work, plan, image, column, row, mirrored, item + c));
        write_result(&images, a, locate_result(&images, a, image, x, y, item), 0, in);
    }
}
