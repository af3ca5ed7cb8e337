/* A row of weights over a line of samples in local memory, for PXF_STEP neighbouring sums. BYTE_SAMPLES is 1
 * for fixed point where the line holds no more than bytes, and two taps are then one instruction. */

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
    for (int j = 0; j < PXF_STEP; j += BYTE_SAMPLES ? 2 : 1) {
        if (j >= count)
            break;
        UNROLL
        for (int i = 0; i < PXF_STEP; i++) {
#if BYTE_SAMPLES
            sums[i] = dot2_low(permute(own_weights[j], own_weights[j + 1], 0x5410),
                               permute(values[i + j], values[i + j + 1], 0x40), sums[i]);
#else
            sums[i] = accumulate(own_weights[j], values[i + j], sums[i]);
#endif
        }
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
