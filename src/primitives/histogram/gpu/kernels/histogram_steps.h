/* What a sweep of a histogram pass does with each sample. Exactly one of RANGES, COUNTS and MAPS is 1. For MAPS,
 * OTSU, STRETCH or MEAN is 1, or none to equalize. A step defines:
 *
 *     start_step     before any sample; a barrier follows
 *     take_sample    one sample of histogram `plane`, giving what it maps to
 *     gather_step    RANGES only: after the thread's last sample
 *     finish_step    but for MAPS: after a barrier
 *
 * `records` are the image's own, and `notes` is the block's NOTE_WORDS words of local memory. */

#define ON_FLOATS (SAMPLE_SIZE == 4)

PXF_INLINE GLOBAL u8 *record_of(GLOBAL u8 *records, int plane) {
    return records + plane * pxf_record_bytes(BINS);
}

PXF_INLINE GLOBAL pxf_decision *decision_of(GLOBAL u8 *records, int plane) {
    return (GLOBAL pxf_decision *)record_of(records, plane);
}

PXF_INLINE void clear_notes(LOCAL u32 *notes) {
    for (int i = THREAD; i < NOTE_WORDS; i += THREADS)
        notes[i] = 0;
}

#if RANGES
typedef struct step_state {
    pxf_range ranges[PLANES];
} step_state;

PXF_INLINE void start_step(step_state *s, LOCAL u32 *notes, GLOBAL u8 *records, int window) {
    clear_notes(notes);
    UNROLL
    for (int plane = 0; plane < PLANES; plane++)
        s->ranges[plane].greatest = s->ranges[plane].least = 0;
}

PXF_INLINE u32 take_sample(step_state *s, LOCAL u32 *notes, u32 sample, int plane) {
    s->ranges[plane] = pxf_widen_range(s->ranges[plane], pxf_from_bits(sample));
    return 0;
}

PXF_INLINE void gather_step(const step_state *s, LOCAL u32 *notes) {
    UNROLL
    for (int plane = 0; plane < PLANES; plane++) {
        raise_atomically(notes + 2 * plane, s->ranges[plane].greatest);
        raise_atomically(notes + 2 * plane + 1, s->ranges[plane].least);
    }
}

PXF_INLINE void finish_step(LOCAL const u32 *notes, GLOBAL u8 *records, int window) {
    if (THREAD < PLANES) {
        raise_atomically(&decision_of(records, THREAD)->range.greatest, notes[2 * THREAD]);
        raise_atomically(&decision_of(records, THREAD)->range.least, notes[2 * THREAD + 1]);
    }
}
#endif

#if COUNTS
/* A block counts in local memory, and only the WINDOW_BINS bins of its window; other blocks read the same samples for
 * the other windows. That takes the same time whatever the image holds. With few bins, each has COPIES counters in
 * different banks. */
typedef struct step_state {
    pxf_scale scales[PLANES];
    int first_bin, copy;
} step_state;

PXF_INLINE void start_step(step_state *s, LOCAL u32 *notes, GLOBAL u8 *records, int window) {
    clear_notes(notes);
    s->first_bin = WINDOW_BINS == PLANES * BINS ? 0 : window * WINDOW_BINS;
    s->copy = THREAD % COPIES;
    UNROLL
    for (int plane = 0; plane < (ON_FLOATS ? PLANES : 0); plane++)
        s->scales[plane] = pxf_bin_scale(decision_of(records, plane)->range, WHOLE_MAX);
}

PXF_INLINE u32 take_sample(step_state *s, LOCAL u32 *notes, u32 sample, int plane) {
    const u32 bin = ON_FLOATS ? pxf_bin_of(pxf_from_bits(sample), s->scales[plane], BINS) : sample;
    const u32 place = plane * BINS + bin - s->first_bin;
    const bool is_counted = ON_FLOATS ? pxf_is_finite(pxf_from_bits(sample)) : true;
    if (is_counted && (WINDOW_BINS == PLANES * BINS || place < WINDOW_BINS))
        add_atomically(notes + place * COPIES + s->copy, 1U);
    return 0;
}

PXF_INLINE void finish_step(LOCAL const u32 *notes, GLOBAL u8 *records, int window) {
    for (int place = THREAD; place < WINDOW_BINS; place += THREADS) {
        const int bin = window * WINDOW_BINS + place;
        u32 count = 0;
        UNROLL
        for (int i = 0; i < COPIES; i++)
            count += notes[place * COPIES + ((place ^ i) & (COPIES - 1))];
        if (count)
            add_wide_atomically((GLOBAL i64 *)(record_of(records, bin / BINS) + PXF_COUNTS_AT) + bin % BINS, count);
    }
}
#endif

#if MAPS
/* Bytes are looked up in a copy of their table in the notes. */
#define NOTES_TABLE (SAMPLE_SIZE == 1 && !OTSU && !MEAN)

typedef struct step_state {
    float levels[PLANES];
    pxf_scale scale;
    pxf_ramp ramp;
    GLOBAL const u8 *table;
} step_state;

PXF_INLINE void start_step(step_state *s, LOCAL u32 *notes, GLOBAL u8 *records, int window) {
    const pxf_decision decision = *decision_of(records, 0);
    UNROLL
    for (int plane = 0; plane < PLANES; plane++)
        s->levels[plane] = decision_of(records, plane)->level;
    s->scale = STRETCH ? pxf_stretch_scale(decision, WHOLE_MAX) : pxf_bin_scale(decision.range, WHOLE_MAX);
    s->ramp = pxf_stretch_ramp(decision, SAMPLE_SIZE == 1 ? 255 : 65535);
    s->table = records + pxf_curve_at(BINS);
    for (int i = THREAD; i < (NOTES_TABLE ? 256 : 0); i += THREADS)
        ((LOCAL u8 *)notes)[i] = STRETCH ? (u8)pxf_stretch_integer(i, s->ramp) : s->table[i];
}

PXF_INLINE u32 take_sample(step_state *s, LOCAL u32 *notes, u32 sample, int plane) {
    const float value = pxf_from_bits(sample);
    if (MEAN)
        return pxf_bits(s->levels[plane]);
    if (OTSU)
        return (ON_FLOATS ? value > s->levels[plane] : (int)sample > (int)s->levels[plane]) ? 255 : 0;
    if (NOTES_TABLE)
        return ((LOCAL const u8 *)notes)[sample];
    if (!ON_FLOATS)
        return STRETCH ? pxf_stretch_integer(sample, s->ramp) : ((GLOBAL const u16 *)s->table)[sample];
    if (STRETCH)
        return pxf_bits(pxf_canonical(pxf_share(value, s->scale)));
    return pxf_bits(pxf_equalize_float(value, pxf_bin_of(value, s->scale, BINS), (GLOBAL const float *)s->table));
}
#endif
