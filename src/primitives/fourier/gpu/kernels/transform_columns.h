/* The two ends of a transform down the columns of the half spectrum, and a FILTER's gain between its two directions. */

/* Lines are the columns of all planes in turn, with a gap where two that share their sectors would be parted. */
typedef struct located_line {
    bool exists;
    u32 column;
    i64 plane;
} located_line;

PXF_INLINE located_line locate_line(const transform *t, i64 number) {
    const int plane_lines =
        (spectrum_columns(t->plan) + PXF_SECTOR_COLUMNS - 1) / PXF_SECTOR_COLUMNS * PXF_SECTOR_COLUMNS;
    located_line line;
    line.plane = pxf_index_row(number, plane_lines);
    line.column = (u32)(number - line.plane * plane_lines);
    line.exists = number < t->plan->line_count && line.column < (u32)spectrum_columns(t->plan);
    return line;
}

/* Rows of the same parity are evenly spaced, so all teeth are at constant distances from two addresses. */
PXF_INLINE GLOBAL complex_number *sample_at(const transform *t, const located_line *line, comb at, int q) {
    const int down = q * at.stride;
    return spectrum_number(t->images.work, t->plan, line->plane, line->column, at.first + (down & 1)) +
           (down & ~1) * TILE_COLUMNS;
}

#if FROM_SAMPLES
PXF_INLINE void read_samples(const transform *t, const located_line *line, comb at, int count, complex_number *v) {
    FOR_TEETH (q, count)
        v[q] = has_tooth(at, q, t->plan->length) ? *sample_at(t, line, at, q) : make_complex(0.0f, 0.0f);
    FOR_TEETH (q, count)
        v[q] = scaled(v[q], t->plan->scale);
}
#else
PXF_INLINE complex_number read_number(const transform *t, u32 image, int plane, int x, int y) {
    const pxf_kernel_arguments *a = t->a;
    GLOBAL const u8 *pixel = t->images.source + row_offset(&a->source, image, y) + x * a->source.stride_x;
    u32 re[LOAD_IN_COUNT], im[LOAD_IN_COUNT];
    fetch_channel(a, pixel, 2 * plane, re);
    fetch_channel(a, pixel, 2 * plane + 1, im);
    return make_complex(load_channel(&t->images, re, 2 * plane), load_channel(&t->images, im, 2 * plane + 1));
}

/* The real part of an inverse transform is the inverse transform of the spectrum's conjugate-symmetric part. */
PXF_INLINE void load_frequencies(const transform *t, const located_line *line) {
    const int x = TABLE(int, t->plan->kx_at)[line->column], mirror_x = x ? t->plan->width - x : 0;
    const u32 image = (u32)pxf_index_row(line->plane, t->plan->planes);
    const int plane = (int)(line->plane - (i64)image * t->plan->planes);
    const float scale = 0.5f * t->plan->scale;
    NO_UNROLL
    for (int i = t->lane; i < t->plan->length; i += t->lanes) {
        const int y = TABLE(int, t->plan->frequencies_at)[i];
        const complex_number own = read_number(t, image, plane, x, y);
        const complex_number other = read_number(t, image, plane, mirror_x, y ? t->plan->length - y : 0);
        put_own(t, i, plus_scaled(scaled(conjugate(own), scale), other, scale));
    }
}
#endif

#if FILTER
/* Also conjugates, for the way back. `at` is in the tables of gains. */
PXF_INLINE void apply_gains(const transform *t, const located_line *line, comb at, int count, complex_number *v) {
    const pxf_transform_plan *plan = t->plan;
    const bool is_mask = plan->term_count == 0, has_second = plan->term_count > 1;
    GLOBAL const float *across = TABLE(float, plan->across_at) + line->column;
    const float first_across = is_mask ? 0.0f : across[0];
    const float second_across = has_second ? across[spectrum_columns(plan)] : 0.0f;
    GLOBAL const float *down = TABLE(float, plan->down_at) + (is_mask ? (i64)line->column * plan->length : 0);
    float gains[PXF_MAX_RADIX], seconds[PXF_MAX_RADIX];
    FOR_TEETH (q, count) {
        gains[q] = down[tooth_or_last(at, q, plan->length)];
        seconds[q] = has_second ? down[plan->length + tooth_or_last(at, q, plan->length)] : 0.0f;
    }
    if (has_second)
        FOR_TEETH (q, count)
            seconds[q] = pxf_response_term(plan->shape, second_across, seconds[q], plan->order);
    if (!is_mask)
        FOR_TEETH (q, count)
            gains[q] = pxf_response_gain(plan->mix, pxf_response_term(plan->shape, first_across, gains[q], plan->order),
                                         seconds[q]);
    FOR_TEETH (q, count)
        v[q] = scaled(conjugate(v[q]), gains[q]);
}
#endif

#if TO_SAMPLES
PXF_INLINE void write_samples(const transform *t, const located_line *line, comb at, int count,
                              const complex_number *v) {
    FOR_TEETH (q, count)
        if (has_tooth(at, q, t->plan->length))
            *sample_at(t, line, at, q) = conjugate(v[q]);
}
#else
PXF_INLINE void store_frequencies(const transform *t, const located_line *line) {
    u32 largest = 0;
    FOR_BATCHES (t->plan->length) {
        int places[AT_ONCE];
        FOR_BATCH (k)
            places[k] = TABLE(int, t->plan->frequencies_at)[NUMBER_OR_LAST(k)];
        FOR_BATCH (k) {
            complex_number value = get_own(t, places[k]);
            if (SPECTRUM) {
                value.x = log1p(hypot(value.x, value.y));
                largest = max(largest, pxf_bits(value.x) < 0x7F800000U ? pxf_bits(value.x) : 0U);
            }
            if (NUMBER(k) < end)
                *spectrum_number(t->images.work, t->plan, line->plane, line->column, NUMBER(k)) = value;
        }
    }
    if (SPECTRUM)
        raise_atomically(t->largest, largest);
}

PXF_INLINE void report_largest(const transform *t, const located_line *line) {
    if (t->lane == 0) {
        raise_atomically(plane_maximum(t->images.work, t->plan, line->plane), *t->largest);
        *t->largest = 0;
    }
}
#endif
