#include "run/values.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "primitives/point/sample_math.h"

static size_t numbers_in(const pxf_buffer *buffer) {
    return (size_t)(buffer->shape.width * buffer->shape.batch);
}

/* One block holds the list, then every value's numbers, then room for any of them as floats. */
static pxf_status allocate(const pxf_schedule *schedule, pxf_reported_value **values, pxf_error *error) {
    size_t numbers = 0;
    for (int32_t i = 0; i < schedule->report_count; i++)
        numbers += numbers_in(&schedule->buffers[schedule->reports[i].buffer]);
    *values = malloc((size_t)schedule->report_count * sizeof **values + numbers * (sizeof(double) + sizeof(float)));
    return *values ? PXF_OK : pxf_fail_memory(error, "the reported values");
}

pxf_status pxf_values_fetch(const pxf_schedule *schedule, pxf_report_reader *read_report, void *state,
                            pxf_reported_value **values, pxf_error *error) {
    if (!*values && schedule->report_count > 0)
        PXF_TRY(allocate(schedule, values, error));
    for (size_t i = 0, done = 0; i < (size_t)schedule->report_count; i++) {
        const pxf_report *report = &schedule->reports[i];
        const pxf_buffer *buffer = &schedule->buffers[report->buffer];
        double *numbers = (double *)(*values + schedule->report_count) + done;
        float *fetched = (float *)(numbers + numbers_in(buffer));
        PXF_TRY(read_report(state, report->buffer, fetched, error));
        for (size_t k = 0; k < numbers_in(buffer); k++)
            numbers[k] = buffer->shape.type == PXF_U32 ? pxf_bits(fetched[k]) : (double)fetched[k];
        done += numbers_in(buffer);
        (*values)[i] = (pxf_reported_value){.next = i + 1 < (size_t)schedule->report_count ? *values + i + 1 : NULL,
                                            .name = report->name,
                                            .images = buffer->shape.batch,
                                            .channels = (int32_t)buffer->shape.width,
                                            .numbers = numbers};
    }
    return PXF_OK;
}

static size_t numbers_of(const pxf_reported_value *value) {
    return (size_t)(value->images * value->channels);
}

/* Each value gets the images of the one at its place in `before`, which may be NULL, and then its own. */
static pxf_status join(const pxf_reported_value *before, const pxf_reported_value *values, pxf_reported_value **copy,
                       pxf_error *error) {
    size_t count = 0, numbers = 0, letters = 0;
    for (const pxf_reported_value *value = before; value; value = value->next)
        numbers += numbers_of(value);
    for (const pxf_reported_value *value = values; value; value = value->next, count++) {
        numbers += numbers_of(value);
        letters += strlen(value->name) + 1;
    }
    *copy = count ? malloc(count * sizeof **copy + numbers * sizeof(double) + letters) : NULL;
    if (!*copy)
        return count ? pxf_fail_memory(error, "the reported values") : PXF_OK;
    double *number = (double *)(*copy + count);
    char *letter = (char *)(number + numbers);
    for (pxf_reported_value *to = *copy; values; values = values->next, to++) {
        *to = (pxf_reported_value){.next = values->next ? to + 1 : NULL,
                                   .name = letter,
                                   .images = values->images,
                                   .channels = values->channels,
                                   .numbers = number};
        if (before && before->channels == values->channels) {
            to->images += before->images;
            number = mempcpy(number, before->numbers, numbers_of(before) * sizeof(double));
        }
        before = before ? before->next : NULL;
        number = mempcpy(number, values->numbers, numbers_of(values) * sizeof(double));
        letter = mempcpy(letter, values->name, strlen(values->name) + 1);
    }
    return PXF_OK;
}

pxf_status pxf_values_copy(const pxf_reported_value *values, pxf_reported_value **copy, pxf_error *error) {
    return join(NULL, values, copy, error);
}

pxf_status pxf_values_append(pxf_reported_value **all, const pxf_reported_value *more, pxf_error *error) {
    pxf_reported_value *joined;
    PXF_TRY(join(*all, more, &joined, error));
    free(*all);
    *all = joined;
    return PXF_OK;
}
