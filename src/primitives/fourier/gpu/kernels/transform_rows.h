/* The two ends of a transform along the rows: from the image to the half spectrum, or the other way.
 *
 * A line is two real rows of one plane, as its real and its imaginary part. Their spectra are the line's symmetric and
 * antisymmetric parts, and lie side by side in the work buffer, so each frequency moves as one vector. */

typedef struct located_line {
    bool exists;
    u32 image;
    int channel, y; /* of the first row, among the padded ones */
    i64 plane;
} located_line;

/* The channels of a row are neighbouring lines, so that they share it in the cache. */
PXF_INLINE located_line locate_line(const transform *t, i64 number) {
    const i64 row = pxf_index_row(number, t->plan->planes);
    located_line line;
    line.exists = number < t->plan->line_count;
    line.channel = (int)(number - row * t->plan->planes);
    line.image = (u32)pxf_index_row(row, t->plan->pairs);
    line.y = 2 * (t->plan->first_pair + (int)(row - (i64)line.image * t->plan->pairs));
    line.plane = (i64)line.image * t->plan->planes + line.channel;
    return line;
}

/* Whether tooth `q` is known to be within the image, whatever the comb's first place. */
PXF_INLINE bool is_inner(const transform *t, comb at, int q) {
    return UNROLLED && q * at.stride >= t->plan->inner_first && q * at.stride < t->plan->inner_end;
}

/* Columns a whole number of tiles apart are evenly spaced. */
PXF_INLINE GLOBAL float4 *frequency_at(const transform *t, const located_line *line, int batch, int k) {
    const int tiles = UNROLLED ? k * t->lanes / TILE_COLUMNS : 0;
    return spectrum_pair(t->images.work, t->plan, line->plane, NUMBER(k) - tiles * TILE_COLUMNS, line->y / 2) +
           (i64)tiles * tile_pairs(t->plan);
}

#if FROM_SAMPLES
/* The image's row for a padded one, or -1. Under an odd height the last is paired with itself, which nothing reads. */
PXF_INLINE int source_row(const transform *t, int padded_y) {
    const int within = min(padded_y, t->plan->height - 1), y = within - t->plan->top;
    if ((u32)y < (u32)t->a->height)
        return y;
    return TABLE(int, t->plan->padding_at)[t->plan->length + (y < 0 ? within : within - t->a->height)];
}

/* Where the border calls for fill, a sample is read all the same: a branch would keep the loads apart. */
PXF_INLINE void read_samples(const transform *t, const located_line *line, comb at, int count, complex_number *v) {
    const pxf_kernel_arguments *a = t->a;
    const float fill = TABLE(float, t->plan->fill_at)[line->channel] * t->plan->scale;
    GLOBAL const u8 *rows[2];
    float factors[2], addends[2];
    UNROLL
    for (int r = 0; r < 2; r++) {
        const int y = source_row(t, line->y + r);
        rows[r] = t->images.source + row_offset(&a->source, line->image, max(y, 0));
        factors[r] = y < 0 ? 0.0f : t->plan->scale;
        addends[r] = y < 0 ? fill : 0.0f;
    }
    int x[PXF_MAX_RADIX];
    u32 samples[PXF_MAX_RADIX][2][LOAD_IN_COUNT];
    FOR_TEETH (q, count) {
        const int place = tooth_or_last(at, q, t->plan->length);
        x[q] = place - t->plan->left;
        if (!is_inner(t, at, q) && (u32)x[q] >= (u32)a->width)
            x[q] = TABLE(int, t->plan->padding_at)[place];
    }
    const i64 first_bytes = (at.first - t->plan->left) * a->source.stride_x;
    FOR_TEETH (q, count) {
        UNROLL
        for (int r = 0; r < 2; r++)
            fetch_channel(a,
                          is_inner(t, at, q) ? rows[r] + first_bytes + (i64)(q * at.stride) * a->source.stride_x
                                             : rows[r] + (u32)max(x[q], 0) * a->source.stride_x,
                          line->channel, samples[q][r]);
    }
    FOR_TEETH (q, count) {
        v[q].x = pxf_fma(load_channel(&t->images, samples[q][0], line->channel), factors[0], addends[0]);
        v[q].y = pxf_fma(load_channel(&t->images, samples[q][1], line->channel), factors[1], addends[1]);
        if (!is_inner(t, at, q) && x[q] < 0)
            v[q] = make_complex(fill, fill);
    }
}

/* The two parts are a half of these sums and differences. The plan's scale has that in it. */
PXF_INLINE void store_frequencies(const transform *t, const located_line *line) {
    FOR_BATCHES (spectrum_columns(t->plan)) {
        int2 places[AT_ONCE];
        FOR_BATCH (k)
            places[k] = TABLE(int2, t->plan->mirrored_at)[NUMBER_OR_LAST(k)];
        FOR_BATCH (k) {
            const complex_number own = get_own(t, places[k].x), other = get_own(t, places[k].y);
            const complex_number sum = plus(own, other), difference = minus(own, other);
            if (NUMBER(k) < end)
                *frequency_at(t, line, batch, k) = MAKE_FLOAT4(sum.x, difference.y, sum.y, -difference.x);
        }
    }
    if (line->y == 0 && t->lane == 0)
        *plane_maximum(t->images.work, t->plan, line->plane) = 0;
}
#else
PXF_INLINE void load_frequencies(const transform *t, const located_line *line) {
    const bool has_second = line->y + 1 < t->plan->height;
    FOR_BATCHES (spectrum_columns(t->plan)) {
        int2 places[AT_ONCE];
        float4 both[AT_ONCE];
        FOR_BATCH (k) {
            both[k] = NUMBER(k) < end ? *frequency_at(t, line, batch, k) : MAKE_FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
            places[k] = TABLE(int2, t->plan->mirrored_at)[NUMBER_OR_LAST(k)];
        }
        FOR_BATCH (k) {
            /* A frequency that is its own negative is real, but for rounding. */
            const bool is_real = places[k].x == places[k].y;
            const complex_number upper = make_complex(both[k].x, is_real ? 0.0f : both[k].y);
            const complex_number lower =
                make_complex(has_second ? both[k].z : 0.0f, is_real || !has_second ? 0.0f : both[k].w);
            if (NUMBER(k) < end) {
                put_own(t, places[k].x, make_complex(upper.x - lower.y, -upper.y - lower.x));
                put_own(t, places[k].y, make_complex(upper.x + lower.y, upper.y - lower.x));
            }
        }
    }
}

PXF_INLINE void write_samples(const transform *t, const located_line *line, comb at, int count,
                              const complex_number *v) {
    const pxf_kernel_arguments *a = t->a;
    UNROLL
    for (int r = 0; r < 2; r++) {
        const int y = line->y + r - t->plan->top;
        if ((u32)y >= (u32)a->height)
            continue;
        const result_place first =
            locate_result(&t->images, a, line->image, at.first - t->plan->left, y, line->channel);
        FOR_TEETH (q, count) {
            const u32 sample = pxf_bits(r ? -v[q].y : v[q].x);
            if (is_inner(t, at, q) || (u32)(at.first + q * at.stride - t->plan->left) < (u32)a->width)
                write_result(&t->images, a, first, q * at.stride, &sample);
        }
    }
}
#endif
