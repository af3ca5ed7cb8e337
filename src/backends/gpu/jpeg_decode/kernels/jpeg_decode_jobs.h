/* Finding a thread block's file and its memory. `source` and `work` are the same buffer, which starts with the jobs. A
 * kernel reads through `source` only what it does not write. */

#define READ_AT(type, offset) ((GLOBAL const type *)(source + (offset)))
#define WRITE_AT(type, offset) ((GLOBAL type *)(work + (offset)))

typedef GLOBAL const pxf_jpeg_job *job_pointer;

PXF_INLINE job_pointer find_job(GLOBAL const u8 *source, int count, int step) {
    job_pointer jobs = READ_AT(pxf_jpeg_job, 0);
    int first = 0;
    while (count > 1) {
        const int half_count = count / 2;
        if (jobs[first + half_count].first_group[step] <= BLOCK)
            first += half_count;
        count -= half_count;
    }
    return jobs + first;
}

PXF_INLINE void fail(GLOBAL u8 *work, job_pointer job, int step) {
    raise_atomically(&WRITE_AT(pxf_jpeg_status, job->status_at)->failed[step], 1U);
}

PXF_INLINE bool failed_before(GLOBAL u8 *work, job_pointer job, int step) {
    u32 failed = 0;
    for (int i = 0; i < step; i++)
        failed |= WRITE_AT(pxf_jpeg_status, job->status_at)->failed[i];
    return failed != 0;
}

PXF_INLINE u32 pieces_used(GLOBAL u8 *work, job_pointer job) {
    return job->pieces - WRITE_AT(pxf_jpeg_status, job->status_at)->pieces_unused;
}
