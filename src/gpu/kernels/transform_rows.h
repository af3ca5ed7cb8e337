/* The two ends of a transform along the rows: from the image to the half spectrum, or with BACKWARD the other way.
 *
 * A line is two real rows of one plane, as its real and its imaginary part. Their spectra are the line's symmetric and
 * antisymmetric parts, and lie side by side in the work buffer, so each frequency moves as one vector. */

typedef struct row_pair {
    u32 image;
    int channel, y; /* of the first row, among the padded ones */
    i64 plane;
} row_pair;

/* The channels of a row are neighbouring lines, so that they share it in the cache. */
PXF_INLINE row_pair locate_pair(const transform *t, i64 line) {
    const i64 row = pxf_index_row(line, t->plan->planes);
    row_pair pair;
    pair.channel = (int)(line - row * t->plan->planes);
    pair.image = (u32)pxf_index_row(row, t->plan->pairs);
    pair.y = 2 * (t->plan->first_pair + (int)(row - (i64)pair.image * t->plan->pairs));
    pair.plane = (i64)pair.image * t->plan->planes + pair.channel;
    return pair;
}

#if !BACKWARD
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, line);
    const float fill = TABLE(float, t->plan->fill_at)[pair.channel];
    /* Under an odd height the last row is paired with itself, which nothing reads. */
    const int second_y = min(pair.y + 1, t->plan->height - 1);
    const i64 upper = pxf_border_index(pair.y - t->plan->top, a->height, (pxf_border)a->border);
    const i64 lower = pxf_border_index(second_y - t->plan->top, a->height, (pxf_border)a->border);
    /* Where the border calls for fill, a sample is read all the same: a branch would keep the loads apart. */
    GLOBAL const u8 *upper_row = images->source + row_offset(&a->source, pair.image, max(upper, (i64)0));
    GLOBAL const u8 *lower_row = images->source + row_offset(&a->source, pair.image, max(lower, (i64)0));
    FOR_BATCHES (t->plan->width) {
        int x[AT_ONCE];
        u32 samples[AT_ONCE][2][LOAD_IN_COUNT];
        FOR_BATCH (k) {
            x[k] = NUMBER_OR_LAST(k) - t->plan->left;
            if ((u32)x[k] >= (u32)a->width)
                x[k] = TABLE(int, t->plan->padding_at)[NUMBER_OR_LAST(k)];
        }
        FOR_BATCH (k) {
            const i64 x_bytes = (u32)max(x[k], 0) * a->source.stride_x;
            fetch_channel(a, upper_row + x_bytes, pair.channel, samples[k][0]);
            fetch_channel(a, lower_row + x_bytes, pair.channel, samples[k][1]);
        }
        FOR_BATCH (k) {
            const float re = x[k] < 0 || upper < 0 ? fill : load_channel(images, samples[k][0], pair.channel);
            const float im = x[k] < 0 || lower < 0 ? fill : load_channel(images, samples[k][1], pair.channel);
            if (NUMBER(k) < end)
                put_own(t, NUMBER(k), scaled(make_complex(re, im), t->plan->scale));
        }
    }
    if (pair.y == 0 && t->lane == 0)
        *plane_maximum(images->work, t->plan, pair.plane) = 0;
}

PXF_INLINE void store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a,
                           i64 line) {
    const row_pair pair = locate_pair(t, line);
    FOR_BATCHES (spectrum_columns(t->plan)) {
        int2 places[AT_ONCE];
        complex_number own[AT_ONCE], other[AT_ONCE];
        FOR_BATCH (k)
            places[k] = TABLE(int2, t->plan->mirrored_at)[NUMBER_OR_LAST(k)];
        FOR_BATCH (k) {
            own[k] = scaled(get_own(t, places[k].x), 0.5f);
            other[k] = scaled(get_own(t, places[k].y), 0.5f);
        }
        FOR_BATCH (k) {
            const complex_number sum = plus(own[k], other[k]), difference = minus(own[k], other[k]);
            if (NUMBER(k) < end)
                *spectrum_pair(images->work, t->plan, pair.plane, NUMBER(k), pair.y / 2) =
                    MAKE_FLOAT4(sum.x, difference.y, sum.y, -difference.x);
        }
    }
}
#else
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, line);
    const bool has_second = pair.y + 1 < t->plan->height;
    FOR_BATCHES (spectrum_columns(t->plan)) {
        int2 places[AT_ONCE];
        float4 both[AT_ONCE];
        FOR_BATCH (k) {
            both[k] = *spectrum_pair(images->work, t->plan, pair.plane, NUMBER_OR_LAST(k), pair.y / 2);
            places[k] = TABLE(int2, t->plan->mirrored_at)[NUMBER_OR_LAST(k)];
        }
        FOR_BATCH (k) {
            if (NUMBER(k) >= end)
                continue;
            /* A frequency that is its own negative is real, but for rounding. */
            const bool is_real = places[k].x == places[k].y;
            const complex_number upper = make_complex(both[k].x, is_real ? 0.0f : both[k].y);
            const complex_number lower =
                make_complex(has_second ? both[k].z : 0.0f, is_real || !has_second ? 0.0f : both[k].w);
            put_own(t, places[k].x, make_complex(upper.x - lower.y, -upper.y - lower.x));
            put_own(t, places[k].y, make_complex(upper.x + lower.y, upper.y - lower.x));
        }
    }
}

PXF_INLINE void store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a,
                           i64 line) {
    const row_pair pair = locate_pair(t, line);
    const int y = pair.y - t->plan->top, left = t->plan->left;
    UNROLL_SOME
    for (int x = t->lane; x < (int)a->width; x += t->lanes) {
        const complex_number value = get_own(t, left + x);
        const u32 upper = pxf_bits(value.x), lower = pxf_bits(-value.y);
        if (y >= 0)
            write_result(images, a, pair.image, x, y, pair.channel, &upper);
        if (y + 1 < a->height)
            write_result(images, a, pair.image, x, y + 1, pair.channel, &lower);
    }
}
#endif
