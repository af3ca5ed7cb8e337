/* The two ends of a transform down the columns of the half spectrum, and a filter's gain between its two directions.
 * One of FORWARD, INVERSE, SPECTRUM and FILTER is 1. */

/* Lines are the columns of all planes in turn. */
PXF_INLINE GLOBAL complex_number *column_of(const transform *t, const transform_images *images, i64 line) {
    return (GLOBAL complex_number *)images->work + line * t->plan->column_pitch;
}

#if INVERSE
PXF_INLINE complex_number read_number(const transform_images *images, const pxf_kernel_arguments *a, u32 image,
                                      int plane, int x, int y) {
    GLOBAL const u8 *pixel = images->source + row_offset(&a->source, image, y) + x * a->source.stride_x;
    return make_complex(read_channel(images, a, pixel, 2 * plane), read_channel(images, a, pixel, 2 * plane + 1));
}

/* The real part of an inverse transform is the inverse transform of the spectrum's conjugate-symmetric part. */
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const i64 planes = pxf_index_row(line, spectrum_columns(t->plan));
    const int x = (int)(line - planes * spectrum_columns(t->plan)), mirror_x = x ? t->plan->width - x : 0;
    const u32 image = (u32)pxf_index_row(planes, t->plan->planes);
    const int plane = (int)(planes - (i64)image * t->plan->planes), height = t->plan->height;
    const float scale = 0.5f * t->plan->scale;
    GLOBAL const int *frequencies = TABLE(int, t->plan->frequencies_at);
    UNROLL_SOME
    for (int i = t->lane; i < height; i += t->lanes) {
        const int y = frequencies[i];
        const complex_number own = read_number(images, a, image, plane, x, y);
        const complex_number other = read_number(images, a, image, plane, mirror_x, y ? height - y : 0);
        put_own(t, i, plus_scaled(scaled(conjugate(own), scale), other, scale));
    }
}
#else
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    GLOBAL const complex_number *column = column_of(t, images, line);
    const int height = t->plan->height;
    /* The loads are gathered first, so that they are in flight together. */
    NO_UNROLL
    for (int first = t->lane; first < height; first += 8 * t->lanes) {
        complex_number values[8];
        UNROLL
        for (int i = 0; i < 8; i++)
            values[i] = column[min(first + i * t->lanes, height - 1)];
        UNROLL
        for (int i = 0; i < 8; i++)
            if (first + i * t->lanes < height)
                put_own(t, first + i * t->lanes, values[i]);
    }
}
#endif

#if FILTER
PXF_INLINE void apply_gain(const transform *t, const pxf_step *step, i64 line) {
    GLOBAL const pxf_transform_plan *plan = t->plan;
    const int kx = (int)pxf_index_column(line, spectrum_columns(plan)), height = plan->height;
    const int shape = plan->shape, term_count = plan->term_count;
    const float mix[4] = {plan->mix[0], plan->mix[1], plan->mix[2], plan->mix[3]};
    const float order = plan->order, scale = plan->scale;
    GLOBAL const float *across = TABLE(float, plan->across_at) + kx;
    const float first_across = term_count > 0 ? across[0] : 0.0f;
    const float second_across = term_count > 1 ? across[spectrum_columns(plan)] : 0.0f;
    GLOBAL const float *down = TABLE(float, term_count ? plan->down_at : plan->mask_at + 4 * (i64)kx * height) + step->first;
    const bool far = step->flags & PXF_FROM_FAR;
    UNROLL_SOME
    for (int i = t->lane; i < step->count; i += t->lanes) {
        float gain = down[i];
        if (term_count) {
            const float second = term_count > 1 ? pxf_response_term(shape, second_across, down[height + i], order) : 0.0f;
            gain = pxf_response_gain(mix, pxf_response_term(shape, first_across, gain, order), second);
        }
        const complex_number value = get(t, far, step->first, t->line_start + i);
        put(t, far, step->first, t->line_start + i, scaled(conjugate(value), gain * scale));
    }
}
#endif

/* Returns the bits of the largest finite value that a SPECTRUM stored. */
PXF_INLINE u32 store_column(const transform *t, const transform_images *images, i64 line) {
    GLOBAL complex_number *column = column_of(t, images, line);
    GLOBAL const int *frequencies = TABLE(int, t->plan->frequencies_at);
    const int height = t->plan->height;
    u32 largest = 0;
    UNROLL_SOME
    for (int i = t->lane; i < height; i += t->lanes) {
        complex_number value = get_own(t, i);
        if (SPECTRUM) {
            value.x = log1p(hypot(value.x, value.y));
            largest = max(largest, pxf_bits(value.x) < 0x7F800000U ? pxf_bits(value.x) : 0U);
        }
        if (FILTER || INVERSE)
            column[i] = conjugate(value);
        else
            column[frequencies[i]] = value;
    }
    return largest;
}
