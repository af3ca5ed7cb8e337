/* Measuring on the CPU. Each thread takes rows, cuts them into runs of one label, and adds those to its own records. */
#include <endian.h>
#include <stdatomic.h>

#include "backends/cpu/device.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "measure/measurer.h"

enum {
    SPAN = PXF_MOST_TERMS, /* the pixels of a row that are cut into runs at a time */
    GROUP = 64,            /* those whose changes of label are found at once */
    TASK_PIXELS = 1 << 18
};

typedef struct job {
    pxf_measurer *measurer;
    const pxf_measured_part *part;
    int64_t task_rows;
    atomic_bool lacks_memory;
} job;

/* Some pixels of one row, with their labels in runs. */
typedef struct span {
    const pxf_measuring *how;
    const pxf_image *image;
    const char *pixels;
    int64_t origin[3];
    int32_t run_count;
    uint32_t labels[SPAN];
    uint16_t starts[SPAN + 1]; /* and the end of the last */
} span;

PXF_INLINE pxf_index read_bits(const char *at, int size) {
    if (size <= 2)
        return size == 1 ? *(const uint8_t *)at : *(const uint16_t *)at;
    return size == 4 ? (pxf_index) * (const uint32_t *)at : *(const pxf_index *)at;
}

PXF_INLINE bool is_missing(const pxf_sample_format *format, const char *pixel, int64_t stride_channel, int channel,
                           int size, int kind) {
    if (!format->mask_channels)
        return pxf_is_nodata(*format, read_bits(pixel + channel * stride_channel, size));
    const pxf_index mask = read_bits(pixel + pxf_mask_channel(*format, channel) * stride_channel, size);
    return pxf_word_is_zero(pxf_word_of_bits(mask, size, kind), kind);
}

/* 0 for the background. */
PXF_INLINE uint32_t label_at(const pxf_sample_format *format, const char *pixel, int64_t stride_channel, int size) {
    const uint32_t word = pxf_word_of_bits(read_bits(pixel, size), size, format->kind);
    return pxf_word_is_zero(word, format->kind) || is_missing(format, pixel, stride_channel, 0, size, format->kind)
               ? 0
               : word;
}

/* Bit k is set if sample k differs from the one before it. Compilers turn the first loop into vector code. */
PXF_INLINE uint64_t find_changes(const char *samples, int size) {
    uint8_t differs[GROUP];
    for (ptrdiff_t k = 0; k < GROUP; k++)
        differs[k] =
            (uint32_t)read_bits(samples + k * size, size) != (uint32_t)read_bits(samples + (k - 1) * size, size);
    uint64_t changes = 0;
    for (int k = 0; k < GROUP; k += 8) {
        uint64_t eight;
        memcpy(&eight, differs + k, sizeof eight);
        changes |= le64toh(eight) * 0x0102040810204080U >> 56 << k;
    }
    return changes;
}

/* For samples without gaps or masks. */
PXF_INLINE void cut_packed(span *s, const char *samples, int32_t count, int size) {
    int32_t runs = 1, x = 1;
    s->starts[0] = 0;
    for (; x + GROUP <= count; x += GROUP)
        for (uint64_t changes = find_changes(samples + (ptrdiff_t)x * size, size); changes; changes &= changes - 1)
            s->starts[runs++] = (uint16_t)(x + __builtin_ctzll(changes));
    for (; x < count; x++) {
        s->starts[runs] = (uint16_t)x;
        runs += read_bits(samples + (ptrdiff_t)x * size, size) != read_bits(samples + (ptrdiff_t)(x - 1) * size, size);
    }
    for (int32_t i = 0; i < runs; i++)
        s->labels[i] = label_at(&s->how->labels, samples + (ptrdiff_t)s->starts[i] * size, 0, size);
    s->run_count = runs;
}

static void cut_into_runs(span *s, const pxf_image *labels, const char *samples, int32_t count) {
    const pxf_sample_format *format = &s->how->labels;
    const bool is_packed = labels->stride_x == format->size && !format->mask_channels;
    if (is_packed && format->size == 4) {
        cut_packed(s, samples, count, 4);
    } else if (is_packed && format->size == 2) {
        cut_packed(s, samples, count, 2);
    } else if (is_packed && format->size == 1) {
        cut_packed(s, samples, count, 1);
    } else {
        int32_t runs = 0;
        for (int32_t x = 0; x < count; x++) {
            s->labels[runs] = label_at(format, samples + x * labels->stride_x, labels->stride_channel, format->size);
            s->starts[runs] = (uint16_t)x;
            runs += !runs || s->labels[runs] != s->labels[runs - 1];
        }
        s->run_count = runs;
    }
    s->starts[s->run_count] = (uint16_t)count;
}

static inline void add_place(pxf_record *record, const int64_t origin[3], int64_t first, int64_t length) {
    const int64_t x = origin[0] + first;
    record->area += length;
    record->moments[0] += length * x + length * (length - 1) / 2;
    pxf_raise(&record->not_first[0], ~(unsigned)x);
    pxf_raise(&record->last[0], (unsigned)(x + length - 1));
    for (int axis = 1; axis < 3; axis++) {
        record->moments[axis] += length * origin[axis];
        pxf_raise(&record->not_first[axis], ~(unsigned)origin[axis]);
        pxf_raise(&record->last[axis], (unsigned)origin[axis]);
    }
}

PXF_INLINE void add_terms(pxf_channel_record *record, pxf_summand sum, int size, int kind) {
    pxf_index *limbs = pxf_limbs_of(record) + sum.limb;
    if (pxf_limb_count(size, kind) == 1) {
        limbs[0] += sum.term;
    } else {
        limbs[0] += pxf_low_digits(sum.term);
        limbs[1] += pxf_high_digits(sum.term);
    }
}

PXF_INLINE void add_samples(const span *s, pxf_channel_record *record, const char *pixel, int32_t channel,
                            int32_t length, int size, int kind, bool may_be_missing) {
    const int64_t stride_x = s->image->stride_x, stride_channel = s->image->stride_channel;
    unsigned least = ~record->not_least, greatest = record->greatest;
    pxf_summand sum = {0};
    for (int32_t k = 0; k < length; k++, pixel += stride_x) {
        if (may_be_missing && is_missing(&s->how->image, pixel, stride_channel, channel, size, kind)) {
            record->missing++;
            continue;
        }
        const unsigned word = pxf_word_of_bits(read_bits(pixel + channel * stride_channel, size), size, kind);
        const unsigned key = pxf_key_of_word(word, kind);
        least = key < least ? key : least;
        pxf_raise(&greatest, key);
        const pxf_summand own = pxf_summand_of(word, kind);
        if (kind == PXF_FLOATING && own.limb != sum.limb && own.term) {
            add_terms(record, sum, size, kind);
            sum = (pxf_summand){0, own.limb};
        }
        sum.term += own.term;
    }
    add_terms(record, sum, size, kind);
    record->not_least = ~least;
    record->greatest = greatest;
}

/* False if memory ran out. */
PXF_INLINE bool add_runs_of(const span *s, pxf_records *records, int size, int kind, bool may_be_missing) {
    const pxf_measuring *how = s->how;
    pxf_record *record = NULL;
    for (int32_t i = 0; i < s->run_count; i++) {
        if (!s->labels[i])
            continue;
        if (!record || record->label != s->labels[i])
            record = pxf_records_get(how, records, s->labels[i]);
        if (!record)
            return false;
        const int32_t first = s->starts[i], length = s->starts[i + 1] - first;
        add_place(record, s->origin, first, length);
        /* Samples under sparse objects are too far apart for the processor to foresee. The next row's are like these.
         */
        const uintptr_t below = (uintptr_t)s->pixels + (uintptr_t)(s->image->stride_y + first * s->image->stride_x);
        __builtin_prefetch((const void *)below);
        __builtin_prefetch((const void *)(below + (uintptr_t)(length * s->image->stride_x)));
        for (int32_t c = 0; c < how->image.channels; c++)
            add_samples(s, pxf_channel_of(how, record, c), s->pixels + first * s->image->stride_x, c, length, size,
                        kind, may_be_missing);
    }
    return true;
}

/* The usual formats have code of their own. */
static bool add_runs(const span *s, pxf_records *records) {
    const pxf_sample_format *format = &s->how->image;
    const bool is_plain = !format->mask_channels && !format->compared;
    if (is_plain && format->size == 1)
        return add_runs_of(s, records, 1, PXF_UNSIGNED, false);
    if (is_plain && format->size == 2 && format->kind == PXF_UNSIGNED)
        return add_runs_of(s, records, 2, PXF_UNSIGNED, false);
    if (is_plain && format->size == 4 && format->kind == PXF_FLOATING)
        return add_runs_of(s, records, 4, PXF_FLOATING, false);
    return add_runs_of(s, records, format->size, format->kind, true);
}

static void measure_rows(void *context, int64_t task, int32_t slot) {
    job *j = context;
    const pxf_image *labels = &j->part->labels, *image = &j->part->image;
    const pxf_shape *shape = &labels->shape;
    const int64_t end = pxf_min((task + 1) * j->task_rows, shape->height * shape->batch);
    /* A copy, since the threads' lists share cache lines. */
    pxf_records records = j->measurer->lists[slot];
    span s;
    s.how = &j->measurer->how;
    s.image = image;
    for (int64_t row = task * j->task_rows; row < end && !j->lacks_memory && !pxf_is_interrupted(); row++) {
        const int64_t y = row % shape->height, z = row / shape->height;
        s.origin[1] = j->part->origin[1] + y;
        s.origin[2] = j->part->origin[2] + z;
        for (int64_t x = 0; x < shape->width; x += SPAN) {
            s.origin[0] = j->part->origin[0] + x;
            s.pixels = pxf_image_row(image, z, y) + x * image->stride_x;
            cut_into_runs(&s, labels, pxf_image_row(labels, z, y) + x * labels->stride_x,
                          (int32_t)pxf_min(shape->width - x, SPAN));
            if (!add_runs(&s, &records))
                j->lacks_memory = true;
        }
    }
    j->measurer->lists[slot] = records;
}

pxf_status pxf_cpu_measure(pxf_measurer *measurer, const pxf_measured_part *part, pxf_error *error) {
    const pxf_shape *shape = &part->labels.shape;
    job j = {measurer, part, pxf_divide_up(TASK_PIXELS, shape->width), false};
    pxf_pool_run_in_shares(((pxf_cpu_device *)measurer->device)->pool,
                           pxf_divide_up(shape->height * shape->batch, j.task_rows), measure_rows, &j);
    return j.lacks_memory ? pxf_fail_memory(error, "the objects' measurements") : pxf_check_interrupt(error);
}
