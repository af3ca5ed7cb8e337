/* The records of objects on the host, found by their labels. */
#ifndef PXF_MEASURE_RECORDS_H
#define PXF_MEASURE_RECORDS_H

#include "core/image.h"
#include "measure/measure_math.h"

/* Start from {0}. */
typedef struct pxf_records {
    char *items; /* in the order in which their labels came */
    int64_t count, capacity;
    uint32_t *slots; /* 1 + the index of an item, or 0 */
    int32_t slot_bits;
} pxf_records;

void pxf_records_free(pxf_records *records);

static inline pxf_record *pxf_record_at(const pxf_measuring *how, const pxf_records *records, int64_t index) {
    return (pxf_record *)(records->items + index * how->record_bytes);
}

static inline pxf_channel_record *pxf_channel_of(const pxf_measuring *how, const pxf_record *record, int32_t channel) {
    return (pxf_channel_record *)((char *)(record + 1) + (ptrdiff_t)channel * how->channel_bytes);
}

static inline pxf_index *pxf_limbs_of(const pxf_channel_record *channel) {
    return (pxf_index *)(channel + 1);
}

static inline void pxf_raise(unsigned *greatest, unsigned value) {
    *greatest = value > *greatest ? value : *greatest;
}

/* The slot that has the label, or else the empty one where it belongs. */
static inline uint32_t *pxf_records_slot(const pxf_measuring *how, const pxf_records *records, uint32_t label) {
    const uint32_t mask = (1U << records->slot_bits) - 1;
    for (uint32_t at = pxf_first_slot(label, records->slot_bits);; at += pxf_slot_step(label, records->slot_bits)) {
        uint32_t *slot = &records->slots[at & mask];
        if (!*slot || pxf_record_at(how, records, *slot - 1)->label == label)
            return slot;
    }
}

/* These two give NULL if memory ran out. Records move when one is added. */
pxf_record *pxf_records_add(const pxf_measuring *how, pxf_records *records, uint32_t label);

static inline pxf_record *pxf_records_get(const pxf_measuring *how, pxf_records *records, uint32_t label) {
    const uint32_t slot = records->slots ? *pxf_records_slot(how, records, label) : 0;
    return slot ? pxf_record_at(how, records, slot - 1) : pxf_records_add(how, records, label);
}

/* Makes `record` that of the pixels of both. */
void pxf_record_merge(const pxf_measuring *how, pxf_record *record, const pxf_record *other);
/* The same for each of `count` items, at any alignment. */
pxf_status pxf_records_merge(const pxf_measuring *how, pxf_records *records, const void *items, int64_t count,
                             pxf_error *error);

/* Room for any record. */
typedef struct pxf_any_record {
    pxf_record record;
    struct {
        pxf_channel_record channel;
        pxf_index limbs[PXF_FLOAT_LIMBS];
    } room[PXF_MAX_CHANNELS];
} pxf_any_record;

#endif
