/* Gives each label a slot of a hash table, which is the work buffer, and the number of a record. */

enum {
    MOST_PROBES = 32
};

PXF_INLINE void enter(GLOBAL pxf_label_census *census, int slot_bits, u32 label) {
    GLOBAL pxf_label_slot *slots = (GLOBAL pxf_label_slot *)(census + 1);
    u32 at = pxf_first_slot(label, slot_bits);
    for (int probe = 0; probe < MOST_PROBES; probe++, at += pxf_slot_step(label, slot_bits)) {
        GLOBAL pxf_label_slot *slot = slots + (at & ((1U << slot_bits) - 1));
        const u32 found = exchange_if_equal(&slot->label, 0U, label);
        if (!found) {
            slot->record = add_atomically(&census->count, 1U);
            raise_atomically(&census->greatest, label);
        }
        if (!found || found == label)
            return;
    }
    raise_atomically(&census->overflows, 1U);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    GLOBAL const pxf_measure_job *job = (GLOBAL const pxf_measure_job *)constants;
    GLOBAL pxf_label_census *census = (GLOBAL pxf_label_census *)work;
    const pxf_sample_format format = job->how.labels;
    const pxf_kernel_view view = arguments.source;
    const column own = own_column(&arguments);
    /* Once the table is full, the host will start again. */
    SHARED u32 overflows;
    if (THREAD == 0)
        overflows = add_atomically(&census->overflows, 0U);
    BARRIER();
    u32 last = 0;
    for (int y = own.first_y; y < own.end_y && !overflows; y += FETCHED_ROWS) {
        GLOBAL const u8 *pixel = source + row_offset(&view, own.z, y) + own.x * view.stride_x;
        i64 bits[FETCHED_ROWS];
        fetch(pixel, view.stride_y, own.end_y - y, LABEL_SIZE, bits);
        UNROLL
        for (int k = 0; k < FETCHED_ROWS; k++) {
            GLOBAL const u8 *at = pixel + k * view.stride_y;
            const u32 label = label_of(format, at, view.stride_channel, bits[k]);
            if (!label || label == last)
                continue;
            last = label;
            /* The first of a run enters its label. */
            at -= view.stride_x;
            if (own.x == 0 || label_of(format, at, view.stride_channel, read_bits(at, LABEL_SIZE)) != label)
                enter(census, job->slot_bits, label);
        }
    }
}
