/* A thread block makes a group of pieces agree with each other, starting each from a guess. */

/* In a flat area a wrong guess can stay wrong for ever, but there the start of an MCU can be recognised. */
PXF_INLINE u32 guess_state(GLOBAL const pxf_jpeg_piece *piece, u32 flat_bits) {
    bit_reader reader = read_from(piece, 0);
    for (; reader.bit < 64; skip_bits(&reader, 1))
        if (peek_bits(&reader) == flat_bits)
            return reader.bit << STATE_BIT_SHIFT;
    return 0;
}

enum {
    NO_STATE = 0xFFFF,
    STEPS_AT_ONCE = 4
};

/* Returns a later state of the walk: near the piece's end or its first marker, or at a code that must be searched for.
 * The last rounds wait for single threads, which branches would stall, so a step beyond that point does nothing. */
PXF_INLINE u32 skim(const scan *s, GLOBAL const pxf_jpeg_piece *piece, u32 state) {
    const int stop = end_of_sequences(piece->bits, piece->markers[0]);
    bit_reader reader = read_from(piece, state >> STATE_BIT_SHIFT);
    int block = (int)(state >> STATE_BLOCK_SHIFT & 15);
    u32 coefficient = state & 63, entry;
    do {
        UNROLL
        for (int i = 0; i < STEPS_AT_ONCE; i++) {
            const int table = max(block - s->luma_blocks + 1, 0) * PXF_JPEG_LOOKUP_ENTRIES;
            const int following = block + 1 == s->mcu_blocks ? 0 : block + 1;
            entry =
                look_up(s->lookup + table, coefficient != 0, has_room_for_sequence(coefficient), peek_bits(&reader));
            entry &= (int)reader.bit < stop ? 0xFFFF : 0;
            skip_bits(&reader, entry_bits(entry));
            coefficient += entry_advance(entry);
            block = coefficient < 64 ? block : following;
            coefficient = coefficient < 64 ? coefficient : 0;
        }
    } while (entry);
    return state_of(reader.bit, block, coefficient);
}

/* A piece's latest walks, each with its first state in the high half and its last in the low. */
typedef struct history {
    u32 walks[PXF_JPEG_REMEMBERED];
} history;

PXF_INLINE void remember(history *past, u32 start, u32 end) {
    UNROLL
    for (int i = PXF_JPEG_REMEMBERED - 1; i > 0; i--)
        past->walks[i] = past->walks[i - 1];
    past->walks[0] = start << 16 | end;
}

/* Where the walk from `start` ended, or NO_STATE. */
PXF_INLINE u32 recall(const history *past, u32 start) {
    u32 end = NO_STATE;
    UNROLL
    for (int i = 0; i < PXF_JPEG_REMEMBERED; i++)
        end = past->walks[i] >> 16 == start ? past->walks[i] & 0xFFFF : end;
    return end;
}

/* The counts only grow, so that no barrier is needed to clear them. */
typedef struct group {
    stale_pieces stale;
    u32 recalled, ends[THREADS];
} group;

/* Returns the state in which the thread's piece starts once all agree. A step either recalls walks or, if none can be
 * recalled, makes a round of new ones. Each round puts the first piece that disagrees right for good, and within a run
 * of recalls the first piece that changes moves on, so neither happens more than THREADS times in a row. */
PXF_INLINE u32 agree(const scan *s, LOCAL group *shared, u32 first, bool takes_part, u32 guess) {
    const u32 thread = THREAD;
    history past;
    UNROLL
    for (int i = 0; i < PXF_JPEG_REMEMBERED; i++)
        past.walks[i] = ~0U;
    u32 start = NO_STATE, wanted = guess, listed = 0, recalled = 0;
    for (bool busy = true; busy;) {
        const u32 known = takes_part && wanted != start ? recall(&past, wanted) : NO_STATE;
        if (known != NO_STATE) {
            start = wanted;
            shared->ends[thread] = known;
            add_atomically(&shared->recalled, 1U);
        }
        BARRIER();
        const bool recalls = shared->recalled != recalled, walks = takes_part && !recalls && wanted != start;
        recalled = shared->recalled;
        if (walks)
            add_stale(&shared->stale, listed, thread, wanted);
        BARRIER();
        const u32 count = shared->stale.count - listed;
        listed += count;
        if (thread < count) {
            const u32 piece = shared->stale.numbers[thread];
            const u32 later = skim(s, s->pieces + (first + piece), shared->stale.states[thread]);
            shared->ends[piece] = tally_of(s, first + piece, later).end;
        }
        BARRIER();
        if (walks) {
            start = wanted;
            remember(&past, start, shared->ends[thread]);
        }
        if (takes_part && thread)
            wanted = shared->ends[thread - 1];
        busy = recalls || count;
        BARRIER();
    }
    return start;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u16 lookup[3 * PXF_JPEG_LOOKUP_ENTRIES] ALIGNED;
    SHARED group shared;
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_SYNCHRONISE);
    const u32 first = (BLOCK - job->first_group[PXF_JPEG_SYNCHRONISE]) * GROUP_STRIDE, number = first + THREAD;
    const bool takes_part = number < pieces_used(work, job);
    const scan s = open_scan(source, job, lookup);
    if (THREAD == 0)
        shared.stale.count = shared.recalled = 0;
    BARRIER();
    const u32 guess = number && takes_part ? guess_state(s.pieces + number, job->flat_bits) : 0;
    const u32 start = agree(&s, &shared, first, takes_part, guess);
    if (takes_part && (!first || THREAD >= LEAD_PIECES))
        WRITE_AT(pxf_jpeg_tally, job->tallies_at)[number] = tally_of(&s, number, start);
}
