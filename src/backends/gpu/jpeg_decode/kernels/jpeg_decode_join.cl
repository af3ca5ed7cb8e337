/* A thread block makes one file's groups of pieces agree, and turns the tallies into those of all earlier pieces. */

/* Each thread walks the piece `number` from `state`, if it is below `limit` and had started in another. The next piece
 * is then treated likewise. False if that has not come to rest. */
PXF_INLINE bool settle(const scan *s, GLOBAL pxf_jpeg_tally *tallies, LOCAL stale_pieces *stale, u32 number, u32 state,
                       u32 limit) {
    const u32 thread = THREAD;
    u32 count = 1;
    for (int round = 0; round < PXF_JPEG_MAX_ROUNDS && count; round++) {
        if (thread == 0)
            stale->count = 0;
        FULL_BARRIER();
        if (number < limit && tallies[number].start != state) {
            const pxf_jpeg_tally tally = tally_of(s, number, state);
            tallies[number] = tally;
            add_stale(stale, 0, number + 1, tally.end);
        }
        FULL_BARRIER();
        count = stale->count;
        number = thread < count ? stale->numbers[thread] : limit;
        state = thread < count ? stale->states[thread] : 0;
        BARRIER();
    }
    return count == 0;
}

/* Keeps the states of the second. */
PXF_INLINE pxf_jpeg_tally add_tallies(pxf_jpeg_tally first, pxf_jpeg_tally second) {
    if (!second.markers) {
        second.luma += first.luma;
        second.blue += first.blue;
        second.red += first.red;
    }
    second.blocks += first.blocks;
    second.markers += first.markers;
    return second;
}

/* Each thread takes a run of pieces. */
PXF_INLINE void accumulate(GLOBAL pxf_jpeg_tally *tallies, u32 count, LOCAL pxf_jpeg_tally *sums) {
    const pxf_jpeg_tally nothing = {0, 0, 0, 0, 0, 0, 0};
    const u32 thread = THREAD, run = (count + THREADS - 1) / THREADS;
    const u32 first = thread * run, end = min(first + run, count);
    pxf_jpeg_tally sum = nothing;
    UNROLL_SOME
    for (u32 i = first; i < end; i++)
        sum = add_tallies(sum, tallies[i]);
    sums[thread] = sum;
    BARRIER();
    for (u32 distance = 1; distance < THREADS; distance *= 2) {
        if (thread >= distance)
            sum = add_tallies(sums[thread - distance], sum);
        BARRIER();
        sums[thread] = sum;
        BARRIER();
    }
    sum = nothing;
    if (thread)
        sum = sums[thread - 1];
    for (u32 i = first; i < end; i++) {
        const pxf_jpeg_tally own = tallies[i];
        sum.end = own.end;
        tallies[i] = sum;
        sum = add_tallies(sum, own);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u16 lookup[3 * PXF_JPEG_LOOKUP_ENTRIES] ALIGNED;
    SHARED stale_pieces stale;
    SHARED pxf_jpeg_tally sums[THREADS];
    job_pointer job = READ_AT(pxf_jpeg_job, 0) + BLOCK;
    GLOBAL pxf_jpeg_tally *tallies = WRITE_AT(pxf_jpeg_tally, job->tallies_at);
    const u32 count = pieces_used(work, job);
    const scan s = open_scan(source, job, lookup);
    bool settled = true;
    u32 first = GROUP_PIECES;
    do {
        const u32 number = first + THREAD * GROUP_STRIDE;
        settled = settle(&s, tallies, &stale, number, number < count ? tallies[number - 1].end : 0, count);
        first += THREADS * GROUP_STRIDE;
    } while (settled && first < count);
    accumulate(tallies, count, sums);
    if (!settled)
        fail(work, job, PXF_JPEG_JOIN);
}
