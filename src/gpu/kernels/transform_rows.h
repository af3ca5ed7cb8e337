/* The two ends of a transform along the rows: from the image to the half spectrum, or with BACKWARD the other way.
 *
 * A line is two real rows of one plane, as its real and its imaginary part. Their spectra are the line's symmetric and
 * antisymmetric parts, and lie side by side in a column of the work buffer, so each frequency moves as one vector. */

typedef struct row_pair {
    u32 image;
    int channel, y; /* of the first row, among the padded ones */
    GLOBAL float4 *spectrum;
} row_pair;

/* The channels of a row are neighbouring lines, so that they share it in the cache. */
PXF_INLINE row_pair locate_pair(const transform *t, const transform_images *images, i64 line) {
    const i64 row = pxf_index_row(line, t->plan->planes);
    row_pair pair;
    pair.channel = (int)(line - row * t->plan->planes);
    pair.image = (u32)pxf_index_row(row, t->plan->pairs);
    pair.y = 2 * (t->plan->first_pair + (int)(row - (i64)pair.image * t->plan->pairs));
    const i64 plane = (i64)pair.image * t->plan->planes + pair.channel;
    pair.spectrum = (GLOBAL float4 *)(spectrum_plane(images->work, t->plan, plane) + pair.y);
    return pair;
}

#if !BACKWARD
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, images, line);
    const float fill = TABLE(float, t->plan->fill_at)[pair.channel];
    /* Under an odd height the last row is paired with itself, which nothing reads. */
    const int second_y = min(pair.y + 1, t->plan->height - 1);
    const i64 upper = pxf_border_index(pair.y - t->plan->top, a->height, (pxf_border)a->border);
    const i64 lower = pxf_border_index(second_y - t->plan->top, a->height, (pxf_border)a->border);
    /* Where the border calls for fill, a sample is read all the same: a branch would keep the loads apart. */
    GLOBAL const u8 *upper_row = images->source + row_offset(&a->source, pair.image, max(upper, (i64)0));
    GLOBAL const u8 *lower_row = images->source + row_offset(&a->source, pair.image, max(lower, (i64)0));
    GLOBAL const int *columns = TABLE(int, t->plan->columns_at);
    const int width = t->plan->width;
    UNROLL_SOME
    for (int i = t->lane; i < width; i += t->lanes) {
        const int x = columns[i];
        const i64 x_bytes = (u32)max(x, 0) * a->source.stride_x;
        const float re = read_channel(images, a, upper_row + x_bytes, pair.channel);
        const float im = read_channel(images, a, lower_row + x_bytes, pair.channel);
        put_own(t, i, make_complex(x < 0 || upper < 0 ? fill : re, x < 0 || lower < 0 ? fill : im));
    }
    if (pair.y == 0 && t->lane == 0)
        *plane_maximum(images->work, t->plan, (i64)pair.image * t->plan->planes + pair.channel) = 0;
}

PXF_INLINE void store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, images, line);
    GLOBAL const uint4 *list = TABLE(uint4, t->plan->mirrored_at);
    const int count = spectrum_columns(t->plan);
    const i64 pitch = t->plan->column_pitch / 2;
    UNROLL_SOME
    for (int i = t->lane; i < count; i += t->lanes) {
        const uint4 mirrored = list[i];
        const complex_number own = scaled(get_own(t, mirrored.y), 0.5f), other = scaled(get_own(t, mirrored.z), 0.5f);
        pair.spectrum[mirrored.x * pitch] = MAKE_FLOAT4(own.x + other.x, own.y - other.y, own.y + other.y, other.x - own.x);
    }
}
#else
PXF_INLINE void load_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, images, line);
    GLOBAL const uint4 *list = TABLE(uint4, t->plan->mirrored_at);
    const int count = spectrum_columns(t->plan);
    const i64 pitch = t->plan->column_pitch / 2;
    const bool has_second = pair.y + 1 < t->plan->height;
    /* The loads are gathered first, since the compiler would not move them past the stores into a far line. */
    NO_UNROLL
    for (int first = t->lane; first < count; first += 4 * t->lanes) {
        uint4 mirrored[4];
        float4 both[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            mirrored[i] = list[min(first + i * t->lanes, count - 1)];
            both[i] = pair.spectrum[mirrored[i].x * pitch];
        }
        UNROLL
        for (int i = 0; i < 4; i++) {
            /* A frequency that is its own mirror image is real, but for rounding. */
            const bool is_real = mirrored[i].y == mirrored[i].z;
            const complex_number upper = make_complex(both[i].x, is_real ? 0.0f : both[i].y);
            const complex_number lower = make_complex(has_second ? both[i].z : 0.0f, is_real || !has_second ? 0.0f : both[i].w);
            if (first + i * t->lanes >= count)
                continue;
            put_own(t, mirrored[i].y, make_complex(upper.x - lower.y, -upper.y - lower.x));
            put_own(t, mirrored[i].z, make_complex(upper.x + lower.y, upper.y - lower.x));
        }
    }
}

PXF_INLINE void store_line(const transform *t, const transform_images *images, const pxf_kernel_arguments *a, i64 line) {
    const row_pair pair = locate_pair(t, images, line);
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
