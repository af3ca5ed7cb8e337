/* Makes a file's lookup tables, in its first three thread blocks. In the others each thread unstuffs one piece. */

enum {
    WORDS_PITCH = PXF_JPEG_PIECE_WORDS + 1, /* so that the threads' words lie in different banks */
    PIECE_VECTORS = PXF_JPEG_PIECE_WORDS / 4
};

/* The entry for the sequence that starts the 16 bits of `top`, or 0 if the first code is not short. */
PXF_INLINE u32 search_sequence(GLOBAL const pxf_jpeg_tables *tables, u32 top) {
    u32 bits = 0, value_bits = 0, advance = 0;
    while (bits < PXF_JPEG_SHORT_BITS && advance <= SEQUENCE_REACH) {
        const u32 entry = search_code(tables, true, top << bits & 0xFFFF, PXF_JPEG_SHORT_BITS - bits);
        if (!entry)
            break;
        bits += entry_bits(entry);
        value_bits = entry_value_bits(entry);
        advance += entry_advance(entry);
    }
    return bits | value_bits << 5 | advance << 9;
}

PXF_INLINE void make_lookup(GLOBAL const pxf_jpeg_tables *tables, GLOBAL u16 *lookup) {
    for (u32 i = THREAD; i < PXF_JPEG_SHORT_ENTRIES; i += THREADS)
        lookup[PXF_JPEG_CODE_ENTRIES + i] = (u16)search_sequence(tables, i << (16 - PXF_JPEG_SHORT_BITS));
    for (u32 i = THREAD; i < PXF_JPEG_CODE_ENTRIES; i += THREADS) {
        const bool ac = i < PXF_JPEG_AC_ENTRIES;
        const u32 index = ac ? i : (i - PXF_JPEG_AC_ENTRIES) * 4;
        const bool is_long = index >= PXF_JPEG_SHORT_ENTRIES;
        const u32 top =
            is_long ? index + (FIRST_LONG_CODE - PXF_JPEG_SHORT_ENTRIES) : index << (16 - PXF_JPEG_SHORT_BITS);
        lookup[i] = (u16)search_code(tables, ac, top, (is_long ? 16 : PXF_JPEG_SHORT_BITS) - (ac ? 0 : 2));
    }
}

typedef struct unstuffer {
    GLOBAL pxf_jpeg_piece *piece;
    LOCAL u32 *words; /* the piece's, until they are stored */
    u32 bits, markers;
    u32 recent;    /* the last four bytes that were put */
    bool after_ff; /* a 0xFF counts in the piece of the byte after it, which tells what it is */
    bool ended;    /* by a marker other than a restart */
} unstuffer;

PXF_INLINE void take_byte(unstuffer *u, u32 byte) {
    const bool escaped = u->after_ff;
    u->after_ff = byte == 0xFF;
    if (u->ended || (u->after_ff && !escaped))
        return;
    if (escaped && byte) {
        u->piece->markers[u->markers++] = (u16)u->bits;
        u->ended = (byte & 0xF8) != 0xD0;
    }
    u->recent = u->recent << 8 | (escaped && !byte ? 0xFF : byte);
    u->bits += 8;
    if (u->bits % 32 == 0)
        u->words[u->bits / 32 - 1] = u->recent;
}

PXF_INLINE void take_word(unstuffer *u, u32 word) {
    const bool has_ff = ((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808080U;
    if (has_ff || u->after_ff || u->ended) {
        UNROLL
        for (int i = 0; i < 4; i++)
            take_byte(u, word >> 8 * i & 255);
        return;
    }
    const u32 in_order = permute(word, 0, 0x0123);
    u->words[u->bits / 32] = funnel_right(in_order, u->recent, u->bits % 32);
    u->recent = in_order;
    u->bits += 32;
}

/* True if the scan ends in this piece. */
PXF_INLINE bool unstuff(GLOBAL const u8 *coded, bool after_ff, GLOBAL pxf_jpeg_piece *piece, LOCAL u32 *words) {
    unstuffer u = {piece, words, 0, 0, 0, after_ff, false};
    bool ends = false;
    NO_UNROLL
    for (int at = 0; at < PXF_JPEG_PIECE_BYTES + PXF_JPEG_OVERLAP_BYTES; at += 16) {
        if (at == PXF_JPEG_PIECE_BYTES) {
            piece->bits = (u16)u.bits;
            ends = u.ended;
        }
        u32 stuffed[4];
        read_vectors_global(coded + at, stuffed, 4);
        UNROLL
        for (int i = 0; i < 4; i++)
            take_word(&u, stuffed[i]);
    }
    words[u.bits / 32] = funnel_right(0, u.recent, u.bits % 32);
    piece->markers[u.markers] = NO_MARKER;
    return ends;
}

/* All threads take part, so that neighbours store neighbouring words. */
PXF_INLINE void store_words(LOCAL const u32 *words, GLOBAL pxf_jpeg_piece *pieces, u32 count) {
    for (u32 i = THREAD; i < count * PIECE_VECTORS; i += THREADS) {
        const u32 piece = i / PIECE_VECTORS, vector = i % PIECE_VECTORS, at = piece * WORDS_PITCH + 4 * vector;
        ((GLOBAL uint4 *)pieces[piece].words)[vector] =
            MAKE_UINT4(words[at], words[at + 1], words[at + 2], words[at + 3]);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 words[THREADS * WORDS_PITCH];
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_UNSTUFF);
    const u32 group = BLOCK - job->first_group[PXF_JPEG_UNSTUFF], thread = THREAD;
    if (group < (u32)job->components)
        make_lookup(READ_AT(pxf_jpeg_tables, job->tables_at) + group,
                    WRITE_AT(u16, job->lookup_at) + (size_t)group * PXF_JPEG_LOOKUP_ENTRIES);
    const u32 first = group < 3 ? job->pieces : (group - 3) * THREADS, count = min(job->pieces - first, (u32)THREADS);
    GLOBAL pxf_jpeg_piece *pieces = WRITE_AT(pxf_jpeg_piece, job->pieces_at) + first;
    if (thread < count) {
        const u32 number = first + thread;
        GLOBAL const u8 *coded = READ_AT(u8, job->coded_at) + (size_t)number * PXF_JPEG_PIECE_BYTES;
        if (unstuff(coded, number && coded[-1] == 0xFF, pieces + thread, words + (size_t)thread * WORDS_PITCH))
            raise_atomically(&WRITE_AT(pxf_jpeg_status, job->status_at)->pieces_unused, job->pieces - 1 - number);
    }
    BARRIER();
    store_words(words, pieces, count);
}
