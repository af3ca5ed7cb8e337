#include "run/values.h"

#include <stdlib.h>

#include "core/error.h"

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
            numbers[k] = fetched[k];
        done += numbers_in(buffer);
        (*values)[i] = (pxf_reported_value){.next = i + 1 < (size_t)schedule->report_count ? *values + i + 1 : NULL,
                                            .name = report->name,
                                            .images = buffer->shape.batch,
                                            .channels = (int32_t)buffer->shape.width,
                                            .numbers = numbers};
    }
    return PXF_OK;
}
