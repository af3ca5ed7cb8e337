/* From a measurer's records to the columns of a table. This is the only place where anything is rounded. */
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/number.h"
#include "measure/measurer.h"

enum {
    STATISTICS = 4, /* for each channel */
    MOST_COLUMNS = 15 + STATISTICS * PXF_MAX_CHANNELS,
    RADIX_BITS = 11
};

/* A column's values are integers or numbers. */
typedef union cell {
    int64_t integer;
    double number;
} cell;

typedef struct table {
    pxf_measurements base;
    cell *cells; /* column by column */
    char *unit;
    size_t column_count;
    struct {
        pxf_column column;
        char name[24];
    } columns[MOST_COLUMNS];
} table;

const pxf_column *pxf_measurements_column_at(const pxf_measurements *base, size_t index) {
    const table *self = (const table *)base;
    return self && index < self->column_count ? &self->columns[index].column : NULL;
}

void pxf_measurements_destroy(pxf_measurements *base) {
    table *self = (table *)base;
    if (!self)
        return;
    free(self->cells);
    free(self->unit);
    free(self);
}

typedef struct entry {
    uint32_t key;
    const pxf_record *record;
} entry;

/* A radix sort. Returns whichever of the two arrays has the result. */
static entry *sort_entries(entry *entries, entry *spare, int64_t count) {
    for (int shift = 0; shift < 32; shift += RADIX_BITS) {
        int64_t starts[(1 << RADIX_BITS) + 1] = {0}, sorted = 1;
        while (sorted < count && entries[sorted - 1].key <= entries[sorted].key)
            sorted++;
        if (sorted >= count)
            break;
        for (int64_t i = 0; i < count; i++)
            starts[(entries[i].key >> shift) % (1 << RADIX_BITS) + 1]++;
        for (int digit = 0; digit < 1 << RADIX_BITS; digit++)
            starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < count; i++)
            spare[starts[(entries[i].key >> shift) % (1 << RADIX_BITS)]++] = entries[i];
        entry *const was = entries;
        entries = spare;
        spare = was;
    }
    return entries;
}

static double value_of_key(uint32_t key, int kind) {
    if (kind == PXF_FLOATING)
        return pxf_from_bits(pxf_bits_of_key(key));
    return kind == PXF_SIGNED ? (double)key - PXF_SIGN_BIT : key;
}

/* Carries, so that each digit but the last has PXF_LIMB_BITS. That one has the sign. */
static void carry(pxf_index *digits, int count) {
    for (int k = 0; k + 1 < count; k++) {
        digits[k + 1] += pxf_high_digits(digits[k]);
        digits[k] = pxf_low_digits(digits[k]);
    }
}

/* The nearest double. */
static double sum_of_limbs(const pxf_index *limbs, int count) {
    if (count == 1)
        return (double)limbs[0];
    pxf_index digits[PXF_FLOAT_LIMBS + 2] = {0};
    memcpy(digits, limbs, (size_t)count * sizeof *limbs);
    count += 2;
    carry(digits, count);
    const bool is_negative = digits[count - 1] < 0;
    for (int k = 0; is_negative && k < count; k++)
        digits[k] = -digits[k];
    carry(digits, count);
    /* The leading 64 bits, of which the last is set if any later one is. */
    uint64_t leading = 0;
    int exponent = 0;
    for (int k = count - 1; k >= 0; k--) {
        const int taken = (int)pxf_min(leading ? __builtin_clzll(leading) : 64, PXF_LIMB_BITS);
        const int dropped = PXF_LIMB_BITS - taken;
        leading = leading << taken | (uint64_t)digits[k] >> dropped | (digits[k] % (1 << dropped) != 0);
        exponent += dropped;
    }
    return ldexp(is_negative ? -(double)leading : (double)leading, exponent);
}

/* Its mean, min, max and sum. */
static void summarise(const pxf_sample_format *format, const pxf_channel_record *channel, int64_t area,
                      double statistics[STATISTICS]) {
    const int64_t count = area - channel->missing;
    double least = value_of_key(~channel->not_least, format->kind);
    double greatest = value_of_key(channel->greatest, format->kind);
    double sum = sum_of_limbs(pxf_limbs_of(channel), pxf_limb_count(format->size, format->kind));
    if (format->kind == PXF_FLOATING)
        sum = ldexp(sum, PXF_FLOAT_SUM_EXPONENT);
    if (!count)
        least = greatest = NAN;
    else if (isnan(greatest))
        least = sum = NAN;
    else if (isinf(least) || isinf(greatest))
        sum = isinf(least) && least == -greatest ? NAN : least + greatest;
    statistics[0] = count ? sum / (double)count : NAN;
    statistics[1] = least;
    statistics[2] = greatest;
    statistics[3] = sum;
}

/* Its cells go down the columns in the order of name_columns. */
static void fill_row(const pxf_measurer *measurer, const pxf_pixel_size *pixel, const pxf_record *record, double label,
                     cell *row, int64_t rows) {
    const pxf_measuring *how = &measurer->how;
    const int64_t axes = 2 + measurer->is_volume, channels = how->image.channels;
    row[0].integer = (int64_t)label;
    row[rows].integer = record->area;
    cell *places = row + 2 * rows, *statistics = places + 3 * axes * rows;
    cell *calibrated = statistics + STATISTICS * channels * rows;
    for (int64_t axis = 0; axis < axes; axis++) {
        const int64_t first = ~record->not_first[axis], length = record->last[axis] - first + 1;
        places[axis * rows].number = (double)record->moments[axis] / (double)record->area;
        places[(axes + axis) * rows].integer = first;
        places[(2 * axes + axis) * rows].integer = length;
        if (pixel)
            calibrated[(1 + axis) * rows].number =
                (double)length * (const double[]){pixel->width, pixel->height, pixel->depth}[axis];
    }
    if (pixel)
        calibrated->number = (double)record->area * pixel->area * (measurer->is_volume ? pixel->depth : 1);
    for (int32_t c = 0; c < channels; c++) {
        double own[STATISTICS];
        summarise(&how->image, pxf_channel_of(how, record, c), record->area, own);
        for (int k = 0; k < STATISTICS; k++)
            statistics[(k * channels + c) * rows].number = own[k];
    }
}

/* With `channel` as a suffix, unless it is negative. Until the cells are there, `integers` only marks the kind. */
static void add_column(table *self, const char *name, int32_t channel, bool is_whole) {
    static const int64_t mark;
    char *own = self->columns[self->column_count].name;
    if (channel < 0)
        snprintf(own, sizeof self->columns->name, "%s", name);
    else
        snprintf(own, sizeof self->columns->name, "%s_%d", name, channel);
    self->columns[self->column_count++].column = (pxf_column){own, is_whole ? &mark : NULL, NULL};
}

static void name_columns(table *self, const pxf_measurer *measurer, bool is_calibrated) {
    static const char *const places[][3] = {{"x", "y", "z"}, {"left", "top", "front"}, {"width", "height", "depth"}};
    static const char *const statistics[STATISTICS] = {"mean", "min", "max", "sum"};
    static const char *const sizes[] = {"calibrated_area", "calibrated_width", "calibrated_height", "calibrated_depth"};
    const int32_t axes = 2 + measurer->is_volume, channels = measurer->how.image.channels;
    add_column(self, "label", -1, true);
    add_column(self, "area", -1, true);
    for (int32_t i = 0; i < 3 * axes; i++)
        add_column(self, places[i / axes][i % axes], -1, i >= axes);
    for (int32_t i = 0; i < STATISTICS * channels; i++)
        add_column(self, statistics[i / channels], channels > 1 ? i % channels : -1, false);
    for (int32_t i = 0; is_calibrated && i <= axes; i++)
        add_column(self, sizes[i], -1, false);
}

static pxf_status make_room(table *self, const pxf_pixel_size *pixel, pxf_error *error) {
    const size_t rows = (size_t)self->base.rows;
    PXF_TRY(pxf_alloc_pixels((rows * self->column_count + 1) * sizeof(cell), "a table", (void **)&self->cells, error));
    if (pixel)
        self->base.unit = self->unit = strdup(pixel->unit);
    if (pixel && !self->unit)
        return pxf_fail_memory(error, "a table");
    for (size_t i = 0; i < self->column_count; i++) {
        pxf_column *column = &self->columns[i].column;
        if (column->integers)
            column->integers = &self->cells[i * rows].integer;
        else
            column->numbers = &self->cells[i * rows].number;
    }
    return PXF_OK;
}

/* Floats hold every whole number up to this, but a greater one may stand for several of an f64 image. */
static pxf_status check_label(const pxf_sample_format *format, double label, pxf_error *error) {
    if (format->kind != PXF_FLOATING || (label == floor(label) && fabs(label) < 0x1p24))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_ARGUMENT,
                    "%s is no label; those in a floating-point image must be whole numbers below 16777216",
                    pxf_number_rounded(label, 9).chars);
}

static pxf_status fill_table(table *self, const pxf_measurer *measurer, const pxf_pixel_size *pixel,
                             const entry *entries, int64_t count, pxf_error *error) {
    const pxf_measuring *how = &measurer->how;
    for (int64_t i = 0; i < count; i++)
        self->base.rows += i == 0 || entries[i].key != entries[i - 1].key;
    name_columns(self, measurer, pixel != NULL);
    PXF_TRY(make_room(self, pixel, error));
    for (int64_t i = 0, row = 0; i < count; row++) {
        const entry first = entries[i++];
        const pxf_record *record = first.record;
        pxf_any_record joined;
        for (; i < count && entries[i].key == first.key; i++) {
            if (record == first.record)
                record = memcpy(&joined, record, (size_t)how->record_bytes);
            pxf_record_merge(how, &joined.record, entries[i].record);
        }
        const double label = value_of_key(first.key, how->labels.kind);
        PXF_TRY(check_label(&how->labels, label, error));
        fill_row(measurer, pixel, record, label, self->cells + row, self->base.rows);
    }
    return PXF_OK;
}

pxf_status pxf_measurer_finish(const pxf_measurer *measurer, const pxf_pixel_size *pixel, pxf_measurements **result,
                               pxf_error *error) {
    if (result)
        *result = NULL;
    if (!measurer || !result || (pixel && !pixel->unit))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_finish: `measurer`, `table` or the unit is NULL");
    int64_t count = 0;
    for (int32_t i = 0; i < measurer->list_count; i++)
        count += measurer->lists[i].count;
    entry *entries = malloc((size_t)(2 * count + 1) * sizeof *entries), *next = entries;
    table *self = entries ? calloc(1, sizeof *self) : NULL;
    for (int32_t i = 0; self && i < measurer->list_count; i++) {
        for (int64_t k = 0; k < measurer->lists[i].count; k++) {
            const pxf_record *record = pxf_record_at(&measurer->how, &measurer->lists[i], k);
            *next++ = (entry){pxf_key_of_word(record->label, measurer->how.labels.kind), record};
        }
    }
    const pxf_status status =
        self ? fill_table(self, measurer, pixel, sort_entries(entries, next, next - entries), next - entries, error)
             : pxf_fail_memory(error, "a table");
    free(entries);
    if (status == PXF_OK)
        *result = &self->base;
    else
        pxf_measurements_destroy((pxf_measurements *)self);
    return status;
}
