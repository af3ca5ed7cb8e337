/* A row of weights over a line of samples in local memory, for PXF_STEP neighbouring sums. */

/* Up to PXF_STEP taps. Padding with zero weights instead would spread a NaN beyond the window. */
PXF_INLINE void add_few_taps(filter_sum *sums, LOCAL const filter_sum *line, GLOBAL const filter_sum *weights,
                             int count) {
    filter_sum values[2 * PXF_STEP - 1], own_weights[PXF_STEP];
    UNROLL
    for (int j = 0; j < PXF_STEP; j++)
        own_weights[j] = j < count ? weights[j] : 0;
    UNROLL
    for (int i = 0; i < 2 * PXF_STEP - 1; i++)
        values[i] = line[i];
    UNROLL
    for (int j = 0; j < PXF_STEP; j++) {
        if (j >= count)
            break;
        UNROLL
        for (int i = 0; i < PXF_STEP; i++)
            sums[i] = accumulate(own_weights[j], values[i + j], sums[i]);
    }
}

/* Adds `count` taps to the sums, in order. The line is read as if the count were a multiple of PXF_STEP. */
PXF_INLINE void add_taps(filter_sum *sums, LOCAL const filter_sum *line, GLOBAL const filter_sum *weights, int count) {
    int k = 0;
    NO_UNROLL
    for (; k + PXF_STEP <= count; k += PXF_STEP)
        add_few_taps(sums, line + k, weights + k, PXF_STEP);
    if (k < count)
        add_few_taps(sums, line + k, weights + k, count - k);
}
