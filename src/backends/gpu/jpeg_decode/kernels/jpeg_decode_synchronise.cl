/* A thread block makes a group of pieces agree with each other, starting each from a guess. */

/* In a flat area a wrong guess can stay wrong for ever, but there the start of an MCU can be recognised. */
PXF_INLINE u32 guess_state(GLOBAL const pxf_jpeg_piece *piece, u32 flat_bits) {
    bit_reader reader = read_from(piece, 0);
    for (; reader.bit < 64; skip_bits(&reader, 1))
        if (peek_bits(&reader) == flat_bits)
            return reader.bit << 16;
    return 0;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u16 lookup[3 * PXF_JPEG_LOOKUP_ENTRIES] ALIGNED;
    SHARED stale_pieces stale;
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_SYNCHRONISE);
    const u32 first = (BLOCK - job->first_group[PXF_JPEG_SYNCHRONISE]) * THREADS, number = first + THREAD;
    const u32 limit = min(first + THREADS, pieces_used(work, job));
    const scan s = open_scan(source, job, lookup);
    const u32 state = number && number < limit ? guess_state(s.pieces + number, job->flat_bits) : 0;
    if (!settle(&s, WRITE_AT(pxf_jpeg_tally, job->tallies_at), &stale, number, state, limit, true))
        fail(work, job, PXF_JPEG_SYNCHRONISE);
}
