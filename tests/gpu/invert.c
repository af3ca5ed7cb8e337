#include "gpu/invert.h"

pxf_device *open_opencl_or_skip(void) {
    pxf_device *device;
    pxf_error problem;
    if (pxf_device_open("opencl", 0, &device, &problem) != PXF_OK)
        skip_absent("opencl", problem.message);
    return device;
}

pxf_status invert_three_samples(pxf_device *device, pxf_error *failure) {
    uint8_t in[3] = {0, 10, 255}, out[3] = {0};
    const pxf_shape shape = pxf_shape_of(3, 1, 1, PXF_U8);
    const pxf_image input = pxf_image_wrap(&shape, in), output = pxf_image_wrap(&shape, out);
    pxf_pipeline *pipeline;
    pxf_plan *plan;
    pxf_workspace *workspace;
    ASSERT_OK(pxf_pipeline_parse("invert", &pipeline, &error));
    ASSERT_OK(pxf_plan_create(device, pipeline, &shape, &plan, &error));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    const pxf_status status = pxf_run(workspace, &input, &output, NULL, failure);
    if (status == PXF_OK)
        assert_memory_equal(out, ((uint8_t[]){255, 245, 0}), 3);
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    return status;
}
