/* From a measurer's records to the columns of a table. */
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/number.h"
#include "measure/measurer.h"

enum {
    MOST_COLUMNS = PXF_OTHER_COLUMNS + PXF_STATISTICS * PXF_MAX_CHANNELS,
    RADIX_BITS = 11,
    PREFETCHED_RECORDS = 8
};

typedef struct table {
    pxf_measurements base;
    pxf_cell *cells; /* column by column */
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
    static const char *const statistics[PXF_STATISTICS] = {"mean", "min", "max", "sum"};
    static const char *const sizes[] = {"calibrated_area", "calibrated_width", "calibrated_height", "calibrated_depth"};
    const int32_t axes = 2 + measurer->is_volume, channels = measurer->how.image.channels;
    add_column(self, "label", -1, true);
    add_column(self, "area", -1, true);
    for (int32_t i = 0; i < 3 * axes; i++)
        add_column(self, places[i / axes][i % axes], -1, i >= axes);
    for (int32_t i = 0; i < PXF_STATISTICS * channels; i++)
        add_column(self, statistics[i / channels], channels > 1 ? i % channels : -1, false);
    for (int32_t i = 0; is_calibrated && i <= axes; i++)
        add_column(self, sizes[i], -1, false);
}

static pxf_status make_room(table *self, const pxf_pixel_size *pixel, pxf_error *error) {
    const size_t rows = (size_t)self->base.rows;
    PXF_TRY(
        pxf_alloc_pixels((rows * self->column_count + 1) * sizeof(pxf_cell), "a table", (void **)&self->cells, error));
    if (pixel)
        self->base.unit = self->unit = strdup(pixel->unit);
    if (pixel && !self->unit)
        return pxf_fail_memory(error, "a table");
    for (size_t i = 0; i < self->column_count; i++) {
        pxf_column *column = &self->columns[i].column;
        if (column->integers)
            column->integers = (const int64_t *)&self->cells[i * rows].integer;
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

static pxf_table_layout layout_of(const pxf_measurer *measurer, const pxf_pixel_size *pixel, int64_t rows) {
    if (!pixel)
        return (pxf_table_layout){rows, .axes = 2 + measurer->is_volume};
    return (pxf_table_layout){rows,
                              {pixel->width, pixel->height, pixel->depth},
                              pixel->area * (measurer->is_volume ? pixel->depth : 1),
                              2 + measurer->is_volume,
                              true};
}

static pxf_status fill_rows(table *self, const pxf_measurer *measurer, const pxf_pixel_size *pixel,
                            const entry *entries, int64_t count, pxf_error *error) {
    const pxf_measuring *how = &measurer->how;
    for (int64_t i = 0; i < count; i++)
        self->base.rows += i == 0 || entries[i].key != entries[i - 1].key;
    PXF_TRY(make_room(self, pixel, error));
    const pxf_table_layout layout = layout_of(measurer, pixel, self->base.rows);
    for (int64_t i = 0, row = 0; i < count; row++) {
        const char *ahead = (const char *)entries[pxf_min(i + PREFETCHED_RECORDS, count - 1)].record;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + how->record_bytes - 1);
        const entry first = entries[i++];
        const pxf_record *record = first.record;
        pxf_any_record joined;
        for (; i < count && entries[i].key == first.key; i++) {
            if (record == first.record)
                record = memcpy(&joined, record, (size_t)how->record_bytes);
            pxf_record_merge(how, &joined.record, entries[i].record);
        }
        const double label = pxf_value_of_key(first.key, how->labels.kind);
        PXF_TRY(check_label(&how->labels, label, error));
        self->cells[row].integer = (pxf_index)label;
        pxf_fill_row(how, &layout, record, self->cells + row);
    }
    return PXF_OK;
}

static pxf_status fill_on_host(table *self, pxf_measurer *measurer, const pxf_pixel_size *pixel, pxf_error *error) {
    PXF_TRY(pxf_gpu_fetch_records(measurer, error));
    int64_t count = 0;
    for (int32_t i = 0; i < measurer->list_count; i++)
        count += measurer->lists[i].count;
    entry *entries = malloc((size_t)(2 * count + 1) * sizeof *entries), *next = entries;
    if (!entries)
        return pxf_fail_memory(error, "a table");
    for (int32_t i = 0; i < measurer->list_count; i++) {
        for (int64_t k = 0; k < measurer->lists[i].count; k++) {
            const pxf_record *record = pxf_record_at(&measurer->how, &measurer->lists[i], k);
            *next++ = (entry){pxf_key_of_word(record->label, measurer->how.labels.kind), record};
        }
    }
    const pxf_status status =
        fill_rows(self, measurer, pixel, sort_entries(entries, next, next - entries), next - entries, error);
    free(entries);
    return status;
}

static pxf_status fill_on_gpu(table *self, const pxf_measurer *measurer, const pxf_pixel_size *pixel,
                              pxf_error *error) {
    self->base.rows = measurer->resident.count;
    PXF_TRY(make_room(self, pixel, error));
    const pxf_table_layout layout = layout_of(measurer, pixel, self->base.rows);
    return pxf_gpu_fill_table(measurer, &layout, self->column_count, self->cells, error);
}

pxf_status pxf_measurer_finish(pxf_measurer *measurer, const pxf_pixel_size *pixel, pxf_measurements **result,
                               pxf_error *error) {
    if (result)
        *result = NULL;
    if (!measurer || !result || (pixel && !pixel->unit))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_finish: `measurer`, `table` or the unit is NULL");
    table *self = calloc(1, sizeof *self);
    if (!self)
        return pxf_fail_memory(error, "a table");
    name_columns(self, measurer, pixel != NULL);
    const pxf_status status = measurer->resident.is_in_order && !measurer->lists->count
                                  ? fill_on_gpu(self, measurer, pixel, error)
                                  : fill_on_host(self, measurer, pixel, error);
    if (status == PXF_OK)
        *result = &self->base;
    else
        pxf_measurements_destroy(&self->base);
    return status;
}
