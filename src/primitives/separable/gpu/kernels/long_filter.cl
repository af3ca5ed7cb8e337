/* One direction of a separable filter of any length, in any arithmetic: for what the fused filter cannot hold.
 *
 * It runs along `width` positions, stride_x apart, of `height` * `channels` lines. For the columns the host swaps the
 * strides. A block takes PXF_LONG_LINES lines by BLOCK_POSITIONS positions and goes through the taps CHUNK_TAPS at a
 * time, with the samples in local memory; a thread sums PXF_STEP neighbours of one line.
 *
 * The intermediate values have one row more than the image: the filtered row of fill values. The row launch makes it
 * from the lines past the last, and the column launch reads it wherever the border calls for fill. */

#define BLOCK_POSITIONS (THREADS / PXF_LONG_LINES * PXF_STEP)
#define TILE_POSITIONS (BLOCK_POSITIONS + CHUNK_TAPS)
/* An odd pitch keeps both a line and a position free of bank conflicts. */
#define TILE_PITCH (TILE_POSITIONS + 1)
#define FILL_OFFSET ((i64)1 << 62)

#if FIXED
typedef short stored_sum;
#else
typedef filter_sum stored_sum;
#endif

/* Numbers the elements of `positions` positions of every line, so that neighbouring threads touch neighbouring memory.
 */
PXF_INLINE int line_of(int element, int positions) {
    return ALONG_ROWS ? element / positions : element % PXF_LONG_LINES;
}

PXF_INLINE int position_of(int element, int positions) {
    return ALONG_ROWS ? element % positions : element / PXF_LONG_LINES;
}

PXF_INLINE i64 position_offset(const pxf_kernel_arguments *a, i64 position) {
    const i64 inside = pxf_border_index(position, a->width, (pxf_border)a->border);
    if (inside < 0)
        return ALONG_ROWS ? FILL_OFFSET : a->width * a->source.stride_x;
    return inside * a->source.stride_x;
}

PXF_INLINE filter_sum read_element(GLOBAL const u8 *source, i64 line_at, i64 position_at, LOCAL const u32 *fill) {
    if (!ALONG_ROWS)
        return *(GLOBAL const stored_sum *)(source + line_at + position_at);
    if (line_at == FILL_OFFSET || position_at == FILL_OFFSET)
        return from_sample(*fill);
    return from_sample(read_sample_global(source + line_at + position_at, SAMPLE_SIZE));
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED filter_sum tile[PXF_LONG_LINES * TILE_PITCH];
    SHARED i64 source_lines[PXF_LONG_LINES], target_lines[PXF_LONG_LINES], positions[TILE_POSITIONS];
    SHARED u32 fills[PXF_LONG_LINES];
    const pxf_kernel_arguments *a = &arguments;
    const u32 rest = BLOCK / a->blocks_across, image = rest / a->blocks_down;
    const i64 first_position = (i64)(BLOCK % a->blocks_across) * BLOCK_POSITIONS;
    const i64 first_line = (i64)(rest % a->blocks_down) * PXF_LONG_LINES;
    const i64 line_count = (i64)(a->height + (ALONG_ROWS ? 1 : 0)) * a->channels;

    if (THREAD < PXF_LONG_LINES) {
        const i64 line = min(first_line + THREAD, line_count - 1);
        const i64 y = pxf_index_row(line, a->channels), channel = pxf_index_column(line, a->channels);
        source_lines[THREAD] =
            y < a->height ? row_offset(&a->source, image, y) + channel * a->source.stride_channel : FILL_OFFSET;
        target_lines[THREAD] = row_offset(&a->target, image, y) + channel * a->target.stride_channel;
        fills[THREAD] = ((GLOBAL const u32 *)(constants + FILL_AT))[channel];
    }

    filter_sum sums[PXF_STEP];
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        sums[i] = ALONG_ROWS ? row_start(a) : column_start(a);
    LOCAL filter_sum *own = tile + THREAD % PXF_LONG_LINES * TILE_PITCH + THREAD / PXF_LONG_LINES * PXF_STEP;

    NO_UNROLL
    for (int k = 0; k < a->taps; k += CHUNK_TAPS) {
        if (THREAD < TILE_POSITIONS)
            positions[THREAD] = position_offset(a, first_position + k - a->anchor + THREAD);
        BARRIER();
        UNROLL_SOME
        for (int i = THREAD; i < PXF_LONG_LINES * TILE_POSITIONS; i += THREADS) {
            const int line = line_of(i, TILE_POSITIONS), position = position_of(i, TILE_POSITIONS);
            tile[line * TILE_PITCH + position] =
                read_element(source, source_lines[line], positions[position], fills + line);
        }
        BARRIER();
        add_taps(sums, own, (GLOBAL const filter_sum *)(constants + WEIGHTS_AT) + k, min(a->taps - k, CHUNK_TAPS));
        /* After the loop would do, but PoCL 5 miscompiles a loop with barriers that ends in an inner loop. */
        BARRIER();
    }

    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        own[i] = sums[i];
    BARRIER();
    for (int i = THREAD; i < PXF_LONG_LINES * BLOCK_POSITIONS; i += THREADS) {
        const int line = line_of(i, BLOCK_POSITIONS), position = position_of(i, BLOCK_POSITIONS);
        if (first_line + line >= line_count || first_position + position >= a->width)
            continue;
        GLOBAL u8 *to = target + target_lines[line] + (first_position + position) * a->target.stride_x;
        const filter_sum sum = tile[line * TILE_PITCH + position];
        if (ALONG_ROWS)
            *(GLOBAL stored_sum *)to = (stored_sum)to_intermediate(a, sum);
        else
            write_sample_global(to, SAMPLE_SIZE, to_sample(a, sum));
    }
}
