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

/* A parameter's name picks its value, so changing the text changes the values too. */
static void set_parameters(pxf_pipeline *pipeline) {
    static const double values[] = {1, 3, 2, 5, 0, 1, 3, 0.5, 90, -1, 1e-300, 1e300};
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++) {
        const size_t pick =
            parameter->name[1] ? (uint8_t)parameter->name[1] % PXF_COUNT(values) : (uint8_t)parameter->name[0] % 2;
        require((pxf_pipeline_set_parameter(pipeline, parameter->name, values[pick], NULL) == PXF_OK) !=
                parameter->is_image);
    }
}

/* Each node with a span lies within its parent's. */
static bool check_node(void *parent, const pxf_tree_node *node) {
    const pxf_text_span *outer = parent;
    pxf_text_span span = node->span;
    require(span.length == 0 ||
            (span.offset >= outer->offset && span.offset + span.length <= outer->offset + outer->length));
    return pxf_tree_visit_children(node, check_node, &span);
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
    set_parameters(pipeline);
    pxf_tree_visit_stages(pipeline, check_node, &(pxf_text_span){0, (int32_t)(size - HEAD)});
    pxf_schedule *schedule;
    if (pipeline && pxf_schedule_create(pipeline, &shape, &meaning, !(data[4] & 4), &schedule, NULL) == PXF_OK) {
        check(schedule);
        pxf_schedule_destroy(schedule);
    }
    pxf_pipeline_destroy(pipeline);
    return 0;
}
