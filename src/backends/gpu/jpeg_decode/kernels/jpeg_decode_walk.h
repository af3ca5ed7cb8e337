/* Walking through the codes that start in a piece.
 *
 * A state is a bit of the piece (from bit 10 up), a block of the MCU (6 to 9) and a coefficient of that block. Between
 * pieces it fits 16 bits. */

enum {
    FIRST_RESTART = 0xD0,
    END_OF_IMAGE = 0xD9,
    STATE_BIT_SHIFT = 10,
    STATE_BLOCK_SHIFT = 6,
    /* The pieces at the start of a group that belong to the group before. */
    LEAD_PIECES = GROUP_PIECES / PXF_JPEG_GROUP_PARTS,
    GROUP_STRIDE = GROUP_PIECES - LEAD_PIECES
};

/* What is the same for all of a file's pieces. */
typedef struct scan {
    job_pointer job;
    GLOBAL const pxf_jpeg_tables *tables;
    GLOBAL const pxf_jpeg_piece *pieces;
    LOCAL const u16 *lookup;
    int luma_blocks, mcu_blocks;
} scan;

/* All threads take part. A barrier must follow. */
PXF_INLINE scan open_scan(GLOBAL const u8 *source, job_pointer job, LOCAL u16 *lookup) {
    load_lookup(lookup, READ_AT(u16, job->lookup_at), job->components * PXF_JPEG_LOOKUP_ENTRIES);
    const int luma_blocks = job->luma_across * job->luma_down;
    const scan opened = {
        job,         READ_AT(pxf_jpeg_tables, job->tables_at), READ_AT(pxf_jpeg_piece, job->pieces_at), lookup,
        luma_blocks, luma_blocks + job->components - 1};
    return opened;
}

PXF_INLINE u32 state_of(u32 bit, int block, u32 coefficient) {
    return bit << STATE_BIT_SHIFT | (u32)block << STATE_BLOCK_SHIFT | coefficient;
}

/* Whether this is the marker that is due, after the blocks and markers of the tally. */
PXF_INLINE bool is_due(job_pointer job, const pxf_jpeg_tally *tally, u32 marker) {
    const i64 interval_end = (i64)(tally->markers + 1) * job->interval_blocks;
    if (interval_end >= job->blocks)
        return marker == END_OF_IMAGE && tally->blocks == job->blocks;
    return marker == FIRST_RESTART + tally->markers % 8 && tally->blocks == interval_end;
}

/* Returns the component's new sum. */
PXF_INLINE u32 add_difference(pxf_jpeg_tally *tally, int component, int difference) {
    tally->luma += component == 0 ? difference : 0;
    tally->blue += component == 1 ? difference : 0;
    tally->red += component == 2 ? difference : 0;
    return component == 0 ? tally->luma : (component == 1 ? tally->blue : tally->red);
}

PXF_INLINE bool has_room_for_sequence(u32 coefficient) {
    return coefficient - 1 < 63 - SEQUENCE_REACH;
}

PXF_INLINE int end_of_sequences(u32 end, u32 marker) {
    return min((int)end - PXF_JPEG_SHORT_BITS, (int)marker - 32);
}

/* Adds the piece to the tally, from any state. If `locates`, the state and the tally are the true ones: then this fills
 * `blocks`, and returns whether the piece is sound. */
PXF_INLINE bool walk(const scan *s, u32 number, u32 state, pxf_jpeg_tally *tally, bool locates,
                     GLOBAL pxf_jpeg_block *blocks) {
    GLOBAL const pxf_jpeg_piece *piece = s->pieces + number;
    const u32 end = piece->bits, block_count = s->job->blocks;
    bit_reader reader = read_from(piece, state >> STATE_BIT_SHIFT);
    int block = (int)(state >> STATE_BLOCK_SHIFT & 15), component = max(block - s->luma_blocks + 1, 0);
    u32 coefficient = state & 63;
    GLOBAL const u16 *markers = piece->markers;
    while (*markers < reader.bit)
        markers++;
    u32 marker = *markers;
    int sequences_end = end_of_sequences(end, marker);
    LOCAL const u16 *lookup = s->lookup + (size_t)component * PXF_JPEG_LOOKUP_ENTRIES;
    bool sound = true;
    while (reader.bit < end) {
        const u32 next = peek_bits(&reader);
        /* A sequence must not pass the end of the block or the piece, or a marker. */
        const bool takes_sequence = has_room_for_sequence(coefficient) && (int)reader.bit < sequences_end;
        u32 entry = look_up(lookup, coefficient != 0, takes_sequence, next);
        if (!entry || reader.bit + entry_bits(entry) > marker) {
            if (!entry)
                entry = search_code(s->tables + component, coefficient != 0, next >> 16, 16);
            /* The ones that fill the byte before a marker are never a whole code. */
            if (reader.bit + entry_bits(entry) > marker) {
                const u32 code = piece->words[marker / 32] >> (24 - marker % 32) & 255;
                if (locates && (block || coefficient || marker - reader.bit >= 8 || !is_due(s->job, tally, code)))
                    sound = false;
                reader = read_from(piece, marker + 8);
                marker = *++markers;
                sequences_end = end_of_sequences(end, marker);
                block = component = 0;
                lookup = s->lookup;
                coefficient = tally->luma = tally->blue = tally->red = 0;
                tally->markers++;
                continue;
            }
        }
        skip_bits(&reader, entry_bits(entry));
        if (coefficient == 0) {
            const u32 dc = add_difference(tally, component, value_of(entry, next));
            const pxf_jpeg_block found = {number, reader.bit << 16 | (dc & 0xFFFF)};
            if (locates && tally->blocks < block_count)
                blocks[tally->blocks] = found;
            sound &= dc + 32768 < 65536;
            tally->blocks++;
        }
        coefficient += entry_advance(entry);
        sound &= coefficient <= 64 || entry_value_bits(entry) == 0;
        /* Without a branch, since the last rounds wait for single threads. */
        const int following = block + 1 == s->mcu_blocks ? 0 : block + 1, before = component;
        block = coefficient < 64 ? block : following;
        coefficient = coefficient < 64 ? coefficient : 0;
        component = max(block - s->luma_blocks + 1, 0);
        const int step = (component - before) * PXF_JPEG_LOOKUP_ENTRIES;
        lookup += step;
    }
    tally->end = (u16)state_of(reader.bit - end, block, coefficient);
    return sound;
}

/* The pieces that must be walked again, packed so that few warps do so. */
typedef struct stale_pieces {
    u32 count, numbers[THREADS], states[THREADS];
} stale_pieces;

/* `earlier` is what the count was when the list was empty. */
PXF_INLINE void add_stale(LOCAL stale_pieces *stale, u32 earlier, u32 number, u32 state) {
    const u32 place = add_atomically(&stale->count, 1U) - earlier;
    stale->numbers[place] = number;
    stale->states[place] = state;
}

/* What the piece holds, if it starts in this state. */
PXF_INLINE pxf_jpeg_tally tally_of(const scan *s, u32 number, u32 state) {
    pxf_jpeg_tally tally = {0, 0, 0, 0, 0, (u16)state, 0};
    walk(s, number, state, &tally, false, 0);
    return tally;
}
