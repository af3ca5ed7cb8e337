/* The two ends of a transform down the columns of the half spectrum, and a filter's gain between its two directions.
 * One of FORWARD, INVERSE, SPECTRUM and FILTER is 1. */

/* Lines are the columns of all planes in turn. */
typedef struct spectrum_column {
    i64 plane;
    u32 number;
} spectrum_column;

PXF_INLINE spectrum_column locate_column(const transform *t, i64 line) {
    spectrum_column column;
    column.plane = pxf_index_row(line, spectrum_columns(t->plan));
    column.number = (u32)(line - column.plane * spectrum_columns(t->plan));
    return column;
}

#if INVERSE
PXF_INLINE complex_number read_number(const transform_images *images, const pxf_kernel_arguments *a, u32 image,
                                      int plane, int x, int y) {
    GLOBAL const u8 *pixel = images->source + row_offset(&a->source, image, y) + x * a->source.stride_x;
    u32 re[LOAD_IN_COUNT], im[LOAD_IN_COUNT];
    fetch_channel(a, pixel, 2 * plane, re);
    fetch_channel(a, pixel, 2 * plane + 1, im);
    return make_complex(load_channel(images, re, 2 * plane), load_channel(images, im, 2 * plane + 1));
}

/* The real part of an inverse transform is the inverse transform of the spectrum's conjugate-symmetric part. */
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const spectrum_column column = locate_column(t, line);
    const int x = TABLE(int, t->plan->kx_at)[column.number], mirror_x = x ? t->plan->width - x : 0;
    const u32 image = (u32)pxf_index_row(column.plane, t->plan->planes);
    const int plane = (int)(column.plane - (i64)image * t->plan->planes);
    const float scale = 0.5f * t->plan->scale;
    NO_UNROLL
    for (int i = t->lane; i < t->plan->height; i += t->lanes) {
        const int y = TABLE(int, t->plan->frequencies_at)[i];
        const complex_number own = read_number(images, a, image, plane, x, y);
        const complex_number other = read_number(images, a, image, plane, mirror_x, y ? t->plan->height - y : 0);
        put_own(t, i, plus_scaled(scaled(conjugate(own), scale), other, scale));
    }
}
#else
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const spectrum_column column = locate_column(t, line);
    FOR_BATCHES ((t->plan->height + 1) / 2) {
        float4 pairs[AT_ONCE];
        FOR_BATCH (k)
            pairs[k] = *spectrum_pair(images->work, t->plan, column.plane, column.number, NUMBER_OR_LAST(k));
        FOR_BATCH (k) {
            if (NUMBER(k) < end)
                put_own(t, 2 * NUMBER(k), scaled(make_complex(pairs[k].x, pairs[k].y), t->plan->scale));
            if (2 * NUMBER(k) + 1 < t->plan->height)
                put_own(t, 2 * NUMBER(k) + 1, scaled(make_complex(pairs[k].z, pairs[k].w), t->plan->scale));
        }
    }
}
#endif

#if FILTER
PXF_INLINE void apply_gain(const transform *t, const pxf_transform_step *step, i64 line) {
    const pxf_transform_plan *plan = t->plan;
    const int kx = TABLE(int, plan->kx_at)[locate_column(t, line).number];
    const bool is_mask = plan->term_count == 0, has_second = plan->term_count > 1, far = step->flags & PXF_FROM_FAR;
    const float first_across = is_mask ? 0.0f : TABLE(float, plan->across_at)[kx];
    const float second_across = has_second ? TABLE(float, plan->across_at)[spectrum_columns(plan) + kx] : 0.0f;
    GLOBAL const float *down =
        TABLE(float, is_mask ? plan->mask_at + 4 * (i64)kx * plan->height : plan->down_at) + step->first;
    FOR_BATCHES (step->count) {
        float gains[AT_ONCE], seconds[AT_ONCE];
        FOR_BATCH (k) {
            gains[k] = down[NUMBER_OR_LAST(k)];
            seconds[k] = has_second ? down[plan->height + NUMBER_OR_LAST(k)] : 0.0f;
        }
        if (has_second)
            FOR_BATCH (k)
                seconds[k] = pxf_response_term(plan->shape, second_across, seconds[k], plan->order);
        if (!is_mask)
            FOR_BATCH (k)
                gains[k] = pxf_response_gain(
                    plan->mix, pxf_response_term(plan->shape, first_across, gains[k], plan->order), seconds[k]);
        FOR_BATCH (k) {
            const int place = t->line_start + NUMBER(k);
            if (NUMBER(k) < end)
                put(t, far, step->first, place, scaled(conjugate(get(t, far, step->first, place)), gains[k]));
        }
    }
}
#endif

#if FILTER || INVERSE
PXF_INLINE void store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a,
                           i64 line) {
    const spectrum_column column = locate_column(t, line);
    FOR_BATCHES ((t->plan->height + 1) / 2) {
        complex_number upper[AT_ONCE], lower[AT_ONCE];
        FOR_BATCH (k) {
            upper[k] = get_own(t, 2 * NUMBER_OR_LAST(k));
            lower[k] = get_own(t, min(2 * NUMBER(k) + 1, t->plan->height - 1));
        }
        FOR_BATCH (k)
            if (NUMBER(k) < end)
                *spectrum_pair(images->work, t->plan, column.plane, column.number, NUMBER(k)) =
                    MAKE_FLOAT4(upper[k].x, -upper[k].y, lower[k].x, -lower[k].y);
    }
}
#else
/* Returns the bits of the largest finite value that a SPECTRUM stored. */
PXF_INLINE u32 store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const spectrum_column column = locate_column(t, line);
    u32 largest = 0;
    FOR_BATCHES (t->plan->height) {
        int y[AT_ONCE];
        FOR_BATCH (k)
            y[k] = TABLE(int, t->plan->frequencies_at)[NUMBER_OR_LAST(k)];
        FOR_BATCH (k) {
            complex_number value = get_own(t, NUMBER_OR_LAST(k));
            if (SPECTRUM) {
                value.x = log1p(hypot(value.x, value.y));
                largest = max(largest, pxf_bits(value.x) < 0x7F800000U ? pxf_bits(value.x) : 0U);
            }
            if (NUMBER(k) < end)
                *spectrum_number(images->work, t->plan, column.plane, column.number, y[k]) = value;
        }
    }
    return largest;
}
#endif
