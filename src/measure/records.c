#include "measure/records.h"

#include <stdlib.h>

#include "core/error.h"

enum {
    FIRST_SLOT_BITS = 8,
    MOST_SLOT_BITS = 31
};

void pxf_records_free(pxf_records *records) {
    free(records->items);
    free(records->slots);
    *records = (pxf_records){0};
}

/* At most half of the slots are in use. */
static bool grow(const pxf_measuring *how, pxf_records *records) {
    const int32_t bits = records->slots ? records->slot_bits + 1 : FIRST_SLOT_BITS;
    if (bits > MOST_SLOT_BITS)
        return false;
    const size_t capacity = (size_t)1 << (bits - 1);
    char *items = realloc(records->items, capacity * (size_t)how->record_bytes);
    if (!items)
        return false;
    records->items = items;
    uint32_t *slots = calloc(2 * capacity, sizeof *slots);
    if (!slots)
        return false;
    free(records->slots);
    records->slots = slots;
    records->slot_bits = bits;
    records->capacity = (int64_t)capacity;
    for (int64_t i = 0; i < records->count; i++)
        *pxf_records_slot(how, records, pxf_record_at(how, records, i)->label) = (uint32_t)i + 1;
    return true;
}

pxf_record *pxf_records_add(const pxf_measuring *how, pxf_records *records, uint32_t label) {
    if ((!records->slots || records->count == records->capacity) && !grow(how, records))
        return NULL;
    *pxf_records_slot(how, records, label) = (uint32_t)records->count + 1;
    pxf_record *record = memset(pxf_record_at(how, records, records->count++), 0, (size_t)how->record_bytes);
    record->label = label;
    return record;
}

/* Saved records come from the caller, so they may hold anything. */
static void add_wrapping(pxf_index *sum, pxf_index addend) {
    (void)__builtin_add_overflow(*sum, addend, sum);
}

void pxf_record_merge(const pxf_measuring *how, pxf_record *record, const pxf_record *other) {
    add_wrapping(&record->area, other->area);
    for (int axis = 0; axis < 3; axis++) {
        pxf_raise(&record->not_first[axis], other->not_first[axis]);
        pxf_raise(&record->last[axis], other->last[axis]);
        add_wrapping(&record->moments[axis], other->moments[axis]);
    }
    for (int32_t c = 0; c < how->image.channels; c++) {
        pxf_channel_record *to = pxf_channel_of(how, record, c);
        const pxf_channel_record *from = pxf_channel_of(how, other, c);
        pxf_raise(&to->not_least, from->not_least);
        pxf_raise(&to->greatest, from->greatest);
        add_wrapping(&to->missing, from->missing);
        for (int k = 0; k < pxf_limb_count(how->image.size, how->image.kind); k++)
            add_wrapping(&pxf_limbs_of(to)[k], pxf_limbs_of(from)[k]);
    }
}

pxf_status pxf_records_merge(const pxf_measuring *how, pxf_records *records, const void *items, int64_t count,
                             pxf_error *error) {
    for (int64_t i = 0; i < count; i++) {
        pxf_any_record other;
        memcpy(&other, (const char *)items + i * how->record_bytes, (size_t)how->record_bytes);
        pxf_record *record = pxf_records_get(how, records, other.record.label);
        if (!record)
            return pxf_fail_memory(error, "the objects' measurements");
        pxf_record_merge(how, record, &other.record);
    }
    return PXF_OK;
}
