/* A fused filter for the extreme of WIDTH samples of a row, more than a run. The two halves of a value are two rows. */

#define ROWS_AT_ONCE (SAMPLE_SIZE == 4 ? 1 : 2)
/* Entry i of a run is the extreme of its samples up to number i. */
#define FILTER_LOCAL_BYTES (4 * RUN * THREADS)

typedef int filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
}

/* Leaves in `values` the extremes from each sample to the run's end. */
PXF_INLINE void publish(LOCAL const u8 *row, LOCAL u32 *entries, u32 *values) {
    u32 below[RUN], start = 0;
    read_run(row, 0, values);
    read_run(row + (ROWS_AT_ONCE - 1) * STAGED_PITCH, 0, below);
    UNROLL
    for (int i = 0; i < RUN; i++) {
        values[i] = SAMPLE_SIZE == 4 ? pxf_key_of(values[i], NAN_KEY) : below[i] * 65536 + values[i];
        entries[entry_of(0, i)] = start = i > 0 ? extreme(start, values[i]) : values[i];
    }
    UNROLL
    for (int i = RUN - 2; i >= 0; i--)
        values[i] = extreme(values[i], values[i + 1]);
}

PXF_INLINE void give_results(LOCAL const u32 *entries, u32 *values, LOCAL u8 *results) {
    u32 between = values[RUN - 1], below[RUN];
    UNROLL
    for (int k = 1; k < (WIDTH - 1) / RUN; k++)
        between = extreme(between, entries[entry_of(k, RUN - 1)]);
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const int last = i + WIDTH - 1;
        const u32 start = entries[entry_of(last / RUN, last % RUN)],
                  whole = extreme(extreme(values[i], between), start);
        between = last % RUN == RUN - 1 ? extreme(between, start) : between;
        values[i] = SAMPLE_SIZE == 4 ? pxf_bits_of_key(whole) : whole;
        below[i] = whole >> 16;
    }
    write_run(results, values);
    if (ROWS_AT_ONCE == 2)
        write_run(results + RESULT_PITCH, below);
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    NO_UNROLL
    for (int row = 0; row < STEP_ROWS; row += ROWS_AT_ONCE) {
        u32 values[RUN];
        publish(staged + row * STAGED_PITCH, (LOCAL u32 *)memory, values);
        BARRIER();
        if (HAS_RESULTS)
            give_results((LOCAL const u32 *)memory, values, results + row * RESULT_PITCH);
        BARRIER();
    }
}
