/* The sum of `value` over the threads before this one. All threads call it. sums[THREADS - 1] is then the total, and a
 * barrier must come before `sums`, which has 2 * THREADS words, is used again. */
PXF_INLINE u32 sum_before(LOCAL u32 *sums, int thread, u32 value) {
    u32 sum = value;
    /* The two halves take turns, so a step needs one barrier. The last step is in the second. */
    UNROLL
    for (int step = 0; step < THREAD_BITS; step++) {
        LOCAL u32 *turn = sums + (THREAD_BITS - step) % 2 * THREADS;
        turn[thread] = sum;
        BARRIER();
        sum += thread >= 1 << step ? turn[thread - (1 << step)] : 0;
    }
    sums[thread] = sum;
    BARRIER();
    return sum - value;
}
