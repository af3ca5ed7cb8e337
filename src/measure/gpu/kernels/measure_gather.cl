/* Adds pixels to their objects' records, which are the work buffer. The target is the index of the labels.
 *
 * A thread sums what it meets of one object in registers, across any background, until it meets another. Neighbours
 * pool their last sums, so that an object which covers the image is not added to by every thread. */

enum {
    POOLED_THREADS = PXF_MOST_TERMS / PXF_MEASURED_ROWS
};

/* Some pixels of an object, within a block. */
typedef struct portion {
    pxf_summand sum;
    u32 label, record; /* the label is 0 if there are none */
    u32 left, right, top, bottom, area, sum_x, sum_y;
    u32 least, greatest, missing;
} portion;

/* Where a block's portions go. */
typedef struct site {
    GLOBAL u8 *records;
    int record_bytes, channel_at;
    bool takes_places; /* only the first channel's block does */
    u32 x, y, z;
} site;

PXF_INLINE u32 find_record(GLOBAL const pxf_label_slot *slots, int slot_bits, u32 label) {
    if (!slot_bits)
        return label - 1;
    for (u32 at = pxf_first_slot(label, slot_bits);; at += pxf_slot_step(label, slot_bits)) {
        const pxf_label_slot slot = slots[at & ((1U << slot_bits) - 1)];
        if (slot.label == label)
            return slot.record;
    }
}

PXF_INLINE GLOBAL pxf_channel_record *channel_record(site to, u32 record) {
    return (GLOBAL pxf_channel_record *)(to.records + (i64)record * to.record_bytes + to.channel_at);
}

PXF_INLINE void hand_over_sum(site to, u32 record, pxf_summand sum) {
    GLOBAL i64 *limbs = (GLOBAL i64 *)(channel_record(to, record) + 1) + sum.limb;
    if (sum.term && pxf_limb_count(IMAGE_SIZE, IMAGE_KIND) == 1) {
        add_wide_atomically(limbs, sum.term);
    } else if (sum.term) {
        add_wide_atomically(limbs, pxf_low_digits(sum.term));
        add_wide_atomically(limbs + 1, pxf_high_digits(sum.term));
    }
}

PXF_INLINE void hand_over(site to, portion p) {
    if (!p.label)
        return;
    if (to.takes_places) {
        GLOBAL pxf_record *record = (GLOBAL pxf_record *)(to.records + (i64)p.record * to.record_bytes);
        raise_atomically(&record->label, p.label);
        raise_atomically(&record->not_first[0], ~(to.x + p.left));
        raise_atomically(&record->not_first[1], ~(to.y + p.top));
        raise_atomically(&record->not_first[2], ~to.z);
        raise_atomically(&record->last[0], to.x + p.right);
        raise_atomically(&record->last[1], to.y + p.bottom);
        add_wide_atomically(&record->area, p.area);
        add_wide_atomically(&record->moments[0], (i64)p.area * to.x + p.sum_x);
        add_wide_atomically(&record->moments[1], (i64)p.area * to.y + p.sum_y);
        if (to.z) {
            raise_atomically(&record->last[2], to.z);
            add_wide_atomically(&record->moments[2], (i64)p.area * to.z);
        }
    }
    if (IMAGE_SIZE) {
        GLOBAL pxf_channel_record *channel = channel_record(to, p.record);
        raise_atomically(&channel->not_least, ~p.least);
        raise_atomically(&channel->greatest, p.greatest);
        if (p.missing)
            add_wide_atomically(&channel->missing, p.missing);
        hand_over_sum(to, p.record, p.sum);
    }
}

PXF_INLINE void add_term(site to, portion *p, pxf_summand term) {
    if (IMAGE_KIND == PXF_FLOATING && term.limb != p->sum.limb && term.term) {
        hand_over_sum(to, p->record, p->sum);
        p->sum.term = 0;
        p->sum.limb = term.limb;
    }
    p->sum.term += term.term;
}

PXF_INLINE void add_word(site to, portion *p, u32 word) {
    const u32 key = pxf_key_of_word(word, IMAGE_KIND);
    p->least = min(p->least, key);
    p->greatest = max(p->greatest, key);
    add_term(to, p, pxf_summand_of(word, IMAGE_KIND));
}

/* `other` lies to the right. */
PXF_INLINE void pool(site to, portion *p, portion other) {
    p->right = other.right;
    p->top = min(p->top, other.top);
    p->bottom = max(p->bottom, other.bottom);
    p->area += other.area;
    p->sum_x += other.sum_x;
    p->sum_y += other.sum_y;
    p->least = min(p->least, other.least);
    p->greatest = max(p->greatest, other.greatest);
    p->missing += other.missing;
    add_term(to, p, other.sum);
}

/* Returns the last portion, which has not been handed over. */
PXF_INLINE portion walk(GLOBAL const u8 *labels, GLOBAL const u8 *image, GLOBAL const pxf_label_slot *slots,
                        GLOBAL const pxf_measure_job *job, const pxf_kernel_arguments *a, column own, site to) {
    const pxf_sample_format of_labels = job->how.labels, of_image = job->how.image;
    const u32 x = THREAD;
    portion p = {{0, 0}, 0};
    for (int y = own.first_y; y < own.end_y; y += FETCHED_ROWS) {
        GLOBAL const u8 *label_at = labels + row_offset(&a->source, own.z, y) + own.x * a->source.stride_x;
        GLOBAL const u8 *pixel = image + row_offset(&a->side, own.z, y) + own.x * a->side.stride_x;
        i64 label_bits[FETCHED_ROWS], bits[FETCHED_ROWS];
        fetch(label_at, a->source.stride_y, own.end_y - y, LABEL_SIZE, label_bits);
        fetch(pixel + own.channel * a->side.stride_channel, a->side.stride_y, IMAGE_SIZE ? own.end_y - y : 0,
              IMAGE_SIZE, bits);
        UNROLL
        for (int k = 0; k < FETCHED_ROWS; k++) {
            const u32 row = y + k - own.first_y;
            const u32 label =
                label_of(of_labels, label_at + k * a->source.stride_y, a->source.stride_channel, label_bits[k]);
            if (!label)
                continue;
            if (label != p.label) {
                hand_over(to, p);
                const portion next = {
                    {0, 0}, label, find_record(slots, job->slot_bits, label), x, x, row, row, 0, 0, 0, ~0U, 0, 0};
                p = next;
            }
            p.bottom = row;
            p.area++;
            p.sum_x += x;
            p.sum_y += row;
            if (IMAGE_SIZE && is_missing(of_image, pixel + k * a->side.stride_y, a->side.stride_channel,
                                         (int)own.channel, bits[k], IMAGE_SIZE, IMAGE_KIND))
                p.missing++;
            else if (IMAGE_SIZE)
                add_word(to, &p, pxf_word_of_bits(bits[k], IMAGE_SIZE, IMAGE_KIND));
        }
    }
    return p;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    GLOBAL const pxf_measure_job *job = (GLOBAL const pxf_measure_job *)constants;
    const column own = own_column(&arguments);
    const site to = {work,
                     job->how.record_bytes,
                     (int)(sizeof(pxf_record) + (size_t)own.channel * job->how.channel_bytes),
                     own.channel == 0,
                     job->origin[0] + (u32)(own.x - THREAD),
                     job->origin[1] + own.first_y,
                     job->origin[2] + own.z};
    SHARED portion last[THREADS];
    last[THREAD] = walk(source, side, (GLOBAL const pxf_label_slot *)(target + sizeof(pxf_label_census)), job,
                        &arguments, own, to);
    BARRIER();
    /* The first of each run of threads with one label. */
    portion p = last[THREAD];
    if (!p.label || (THREAD % POOLED_THREADS && last[THREAD - 1].label == p.label))
        return;
    for (int next = THREAD + 1; next % POOLED_THREADS && last[next].label == p.label; next++)
        pool(to, &p, last[next]);
    hand_over(to, p);
}
