/* Each thread decodes one block that is needed, and transforms it to samples. A thread block works on one plane.
 *
 * libjpeg-turbo's plain and vector transforms agree only while nothing overflows, which holds if the results lie within
 * 512 of the middle. Any other block fails the file. */

enum {
    /* While the magnitudes of a block's coefficients sum to less, no result can wrap back into that range. */
    MAGNITUDE_LIMIT = 1 << 15,
    RESULT_BIAS = 512
};

/* A thread's coefficients lie in pairs, in zigzag order, and all in one bank of shared memory. */
PXF_INLINE int place_of(u32 coefficient) {
    return (int)(coefficient / 2 * (2 * THREADS) + coefficient % 2);
}

/* The locate kernel has found the codes sound. False if the coefficients are too large. */
PXF_INLINE bool decode_block(GLOBAL const pxf_jpeg_piece *pieces, pxf_jpeg_block block,
                             GLOBAL const pxf_jpeg_tables *tables, LOCAL const u16 *lookup, LOCAL const u16 *steps,
                             LOCAL short *own) {
    GLOBAL const pxf_jpeg_piece *piece = pieces + block.piece;
    bit_reader reader = read_from(piece, block.bit_and_dc >> 16);
    u32 end = piece->bits;
    const int dc = (short)block.bit_and_dc * (int)steps[0];
    own[0] = (short)dc;
    u32 magnitude = abs(dc);
    for (u32 coefficient = 1; coefficient < 64 && magnitude < MAGNITUDE_LIMIT;) {
        if (reader.bit >= end) {
            reader = read_from(++piece, reader.bit - end);
            end = piece->bits;
        }
        const u32 next = peek_bits(&reader);
        u32 entry = look_up(lookup, true, false, next);
        if (!entry)
            entry = search_code(tables, true, next >> 16, 16);
        skip_bits(&reader, entry_bits(entry));
        coefficient += entry_advance(entry);
        if (entry_value_bits(entry)) {
            const int value = value_of(entry, next) * (int)steps[coefficient - 1];
            own[place_of(coefficient - 1)] = (short)value;
            magnitude += abs(value);
        }
    }
    return magnitude < MAGNITUDE_LIMIT;
}

/* The inverse DCT of Loeffler, Ligtenberg and Moschytz, with the 13-bit constants of libjpeg's accurate method. The
 * sums are unsigned because they may wrap on the way. */
PXF_INLINE void transform_line(int *line, int stride, int shift, u32 bias) {
    u32 in[8];
    UNROLL
    for (int i = 0, at = 0; i < 8; i++, at += stride)
        in[i] = line[at];
    const u32 start = (bias << shift) + (1U << (shift - 1));
    const u32 sum = ((in[0] + in[4]) << 13) + start, difference = ((in[0] - in[4]) << 13) + start;
    const u32 turned = (in[2] + in[6]) * 4433, outer = turned + in[2] * 6270, inner = turned - in[6] * 15137;
    const u32 even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    const u32 all = (in[1] + in[3] + in[5] + in[7]) * 9633;
    const u32 of_1_7 = (in[1] + in[7]) * 7373, of_3_5 = (in[3] + in[5]) * 20995;
    const u32 of_3_7 = all - (in[3] + in[7]) * 16069, of_1_5 = all - (in[1] + in[5]) * 3196;
    const u32 odd[4] = {in[1] * 12299 - of_1_7 + of_1_5, in[3] * 25172 - of_3_5 + of_3_7,
                        in[5] * 16819 - of_3_5 + of_1_5, in[7] * 2446 - of_1_7 + of_3_7};
    UNROLL
    for (int i = 0, at = 0; i < 4; i++, at += stride) {
        line[at] = (int)(even[i] + odd[i]) >> shift;
        line[7 * stride - at] = (int)(even[i] - odd[i]) >> shift;
    }
}

/* Where a coefficient comes in the zigzag, which runs along the antidiagonals in alternate directions. */
PXF_INLINE u32 zigzag_of(int row, int column) {
    const bool second_half = row + column > 7;
    const int y = second_half ? 7 - row : row, x = second_half ? 7 - column : column;
    const int place = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 ? y : x);
    return second_half ? 63 - place : place;
}

/* False if a result is out of range. */
PXF_INLINE bool transform_block(LOCAL const short *own, GLOBAL u8 *samples, int pitch) {
    int values[64];
    UNROLL
    for (int i = 0; i < 64; i++)
        values[i] = own[place_of(zigzag_of(i / 8, i % 8))];
    UNROLL
    for (int x = 0; x < 8; x++)
        transform_line(values + x, 8, 11, 0);
    u32 all_bits = 0;
    UNROLL
    for (int first = 0; first < 64; first += 8, samples += pitch) {
        transform_line(values + first, 1, 18, RESULT_BIAS);
        u32 row[8];
        UNROLL
        for (int x = 0; x < 8; x++) {
            all_bits |= values[first + x];
            row[x] = min(max(values[first + x] - (RESULT_BIAS - 128), 0), 255);
        }
        *(GLOBAL uint2 *)samples = MAKE_UINT2(pack_word(row, 0, 1), pack_word(row, 1, 1));
    }
    return all_bits < 2 * RESULT_BIAS;
}

/* Where the component's block at (x, y) comes in the scan. */
PXF_INLINE int block_number(job_pointer job, int component, int x, int y) {
    const int across = job->luma_across, down = job->luma_down, mcu_blocks = across * down + job->components - 1;
    if (component)
        return (y * job->mcus_across + x) * mcu_blocks + across * down + component - 1;
    const int mcu = (y >> down / 2) * job->mcus_across + (x >> across / 2);
    return mcu * mcu_blocks + (y & (down - 1)) * across + (x & (across - 1));
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u16 lookup[PXF_JPEG_AC_ENTRIES] ALIGNED;
    SHARED u16 steps[64];
    SHARED short coefficients[64 * THREADS] ALIGNED;
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_TRANSFORM);
    int component = 0, first = (int)(BLOCK - job->first_group[PXF_JPEG_TRANSFORM]) * THREADS;
    for (; first >= job->planes[component].blocks; component++)
        first -= (job->planes[component].blocks + THREADS - 1) / THREADS * THREADS;
    GLOBAL const pxf_jpeg_tables *tables = READ_AT(pxf_jpeg_tables, job->tables_at) + component;
    const int thread = THREAD;
    load_lookup(lookup, READ_AT(u16, job->lookup_at) + (size_t)component * PXF_JPEG_LOOKUP_ENTRIES,
                PXF_JPEG_AC_ENTRIES);
    if (thread < 64)
        steps[thread] = tables->quantisation[thread];
    UNROLL
    for (int i = 0; i < 8; i++)
        ((LOCAL uint4 *)coefficients)[i * THREADS + thread] = MAKE_UINT4(0, 0, 0, 0);
    BARRIER();

    GLOBAL const pxf_jpeg_plane *plane = job->planes + component;
    if (first + thread >= plane->blocks || failed_before(work, job, PXF_JPEG_TRANSFORM))
        return;
    const int y = (first + thread) / plane->blocks_across, x = first + thread - y * plane->blocks_across;
    const int number = block_number(job, component, plane->box.left / 8 + x, plane->box.top / 8 + y);
    const int pitch = 8 * plane->blocks_across, offset = 8 * (y * pitch + x);
    LOCAL short *own = coefficients + (size_t)thread * 2;
    if (!decode_block(READ_AT(pxf_jpeg_piece, job->pieces_at), READ_AT(pxf_jpeg_block, job->blocks_at)[number], tables,
                      lookup, steps, own) ||
        !transform_block(own, WRITE_AT(u8, plane->at) + offset, pitch))
        fail(work, job, PXF_JPEG_TRANSFORM);
}
