/* Each block's DC code, and where in its band its bits end. A work group has a band, and a thread a run of blocks. */

/* `block` counts from the start of the band, where each component's prediction is 0. */
PXF_INLINE u32 dc_code_of(GLOBAL const pxf_jpeg_encoding *encoding, GLOBAL const u32 *summaries, int block, int part) {
    const bool subsampled = encoding->mcu_blocks == 6, is_chroma = part >= (subsampled ? 4 : 1);
    const int before = block - (subsampled && !is_chroma ? (part ? 1 : 3) : encoding->mcu_blocks);
    const int difference = (short)summaries[block] - (before < 0 ? 0 : (short)summaries[before]);
    return code_of_value(encoding->tables[is_chroma].dc_codes, difference);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 sums[2 * THREADS];
    const int thread = THREAD, band_start = (int)BLOCK * ENCODING->band_blocks;
    const int blocks = min(ENCODING->band_blocks, ENCODING->blocks - band_start), mcu_blocks = ENCODING->mcu_blocks;
    const int share = (blocks + THREADS - 1) / THREADS, first = thread * share, end = min(first + share, blocks);
    GLOBAL const u32 *RESTRICT summaries = WORDS(summaries) + band_start;
    GLOBAL u32 *RESTRICT dc_codes = WORDS(dc_codes) + band_start, *RESTRICT ends = WORDS(ends) + band_start;

    u32 length = 0;
    UNROLL_SOME
    for (int block = first; block < end; block++) {
        const u32 code = dc_code_of(ENCODING, summaries, block, block % mcu_blocks);
        dc_codes[block] = code;
        length += (u32)code_length(code) + (summaries[block] >> 16);
    }
    u32 place = sum_before(sums, thread, length);
    UNROLL_SOME
    for (int block = first; block < end; block++) {
        place += (u32)code_length(dc_codes[block]) + (summaries[block] >> 16);
        ends[block] = place;
    }
    if (thread == 0)
        WORDS(band_bytes)[BLOCK] = (sums[THREADS - 1] + 7) / 8;
}
