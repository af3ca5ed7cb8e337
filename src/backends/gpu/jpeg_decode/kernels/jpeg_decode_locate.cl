/* Each thread walks a piece from its true state, checks it, and notes where its blocks are. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u16 lookup[3 * PXF_JPEG_LOOKUP_ENTRIES] ALIGNED;
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_LOCATE);
    const scan s = open_scan(source, job, lookup);
    BARRIER();
    const u32 number = (BLOCK - job->first_group[PXF_JPEG_LOCATE]) * THREADS + THREAD;
    if (number >= pieces_used(work, job) || failed_before(work, job, PXF_JPEG_LOCATE))
        return;
    GLOBAL const pxf_jpeg_tally *tallies = READ_AT(pxf_jpeg_tally, job->tallies_at);
    pxf_jpeg_tally tally = tallies[number];
    if (!walk(&s, number, number ? tallies[number - 1].end : 0, &tally, true, WRITE_AT(pxf_jpeg_block, job->blocks_at)))
        fail(work, job, PXF_JPEG_LOCATE);
}
