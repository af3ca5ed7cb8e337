/* Running a pipeline on an image in host memory. */
#ifndef TESTS_OPS_RUNNING_H
#define TESTS_OPS_RUNNING_H

#include "planning.h"

static inline pxf_device *open_device(const char *name) {
    pxf_device *device;
    pxf_error error;
    if (pxf_device_open(name, 0, &device, &error) != PXF_OK)
        skip_absent(name, error.message);
    return device;
}

static inline pxf_image as_planes(pxf_image image) {
    image.stride_x = image.stride_channel;
    image.stride_y /= image.shape.channels;
    image.stride_channel = image.stride_y * image.shape.height;
    return image;
}

/* Free its data. */
static inline pxf_image run(pxf_device *device, const char *source, const pxf_image *input, bool is_planar) {
    pxf_pipeline *pipeline = parse(source);
    pxf_plan *plan;
    pxf_workspace *workspace;
    ASSERT_OK(pxf_plan_create(device, pipeline, &input->shape, &plan, &error));
    const pxf_shape shape = pxf_plan_output_shape(plan);
    pxf_image result = pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape)));
    if (is_planar)
        result = as_planes(result);
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_OK(pxf_run(workspace, input, &result, NULL, &error));
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    return result;
}

#endif
