/* Six bytes that describe a small image, and pipeline text: lowered, fused and scheduled for that image. */
#include "fuzz.h"
#include "plan/schedule.h"

enum {
    HEAD = 6
};

static void check(const pxf_schedule *schedule) {
    require(schedule->pass_count > 0 && schedule->passes[schedule->pass_count - 1].target == PXF_OUTPUT_BUFFER);
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        require(pxf_shape_check(&schedule->buffers[i].shape, "a buffer", NULL) == PXF_OK);
    for (int32_t i = 0; i < schedule->pass_count; i++)
        require(schedule->passes[i].target > PXF_INPUT_BUFFER && schedule->passes[i].target < schedule->buffer_count);
    require(pxf_meaning_check(schedule->meaning, &schedule->buffers[PXF_OUTPUT_BUFFER].shape, NULL) == PXF_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint16_t palette[2 * PXF_PALETTE_ENTRY] = {0, 0, 65535, 65535, 65535, 0, 0, 0};
    if (size < HEAD)
        return 0;
    pxf_shape shape = pxf_shape_of(1 + data[0] % 40, 1 + data[1] % 40, 1 + data[2] % 6, (pxf_type)(data[3] % 3));
    shape.has_alpha = data[4] & 1 && shape.channels > 1;
    shape.alpha = shape.has_alpha ? (data[4] >> 4) % shape.channels : 0;
    shape.batch = data[4] & 2 ? 2 : 1;
    const pxf_meaning meaning = {.bands = data[5] & 1,
                                 .classes = data[5] & 2,
                                 .white = data[5] & 4 ? 100 : 0,
                                 .palette = data[5] & 8 ? palette : NULL,
                                 .palette_size = data[5] & 8 ? 2 : 0};
    if (pxf_meaning_check(&meaning, &shape, NULL) != PXF_OK)
        return 0;
    pxf_pipeline *pipeline = pipeline_of(data + HEAD, size - HEAD);
    pxf_schedule *schedule;
    if (pipeline && pxf_schedule_create(pipeline, &shape, &meaning, !(data[4] & 4), &schedule, NULL) == PXF_OK) {
        check(schedule);
        pxf_schedule_destroy(schedule);
    }
    pxf_pipeline_destroy(pipeline);
    return 0;
}
