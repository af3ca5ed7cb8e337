/* Blurs one bright pixel and prints the result.
 *
 *     cc blur.c -lpixfuse -o blur && ./blur cuda
 */
#include <stdio.h>

#include <pixfuse/pixfuse.h>

enum {
    SIDE = 7
};

int main(int argc, char **argv) {
    uint8_t before[SIDE][SIDE] = {{0}}, after[SIDE][SIDE];
    before[SIDE / 2][SIDE / 2] = 255;
    const pxf_shape shape = pxf_shape_of(SIDE, SIDE, 1, PXF_U8);
    const pxf_image input = pxf_image_wrap(&shape, before), output = pxf_image_wrap(&shape, after);

    pxf_error error;
    pxf_device *device = NULL;
    pxf_pipeline *pipeline = NULL;
    pxf_plan *plan = NULL;
    pxf_workspace *workspace = NULL;
    const bool done = pxf_device_open(argc > 1 ? argv[1] : "cpu", 0, &device, &error) == PXF_OK &&
                      pxf_pipeline_parse("gaussian 1 border=constant", &pipeline, &error) == PXF_OK &&
                      pxf_plan_create(device, pipeline, &shape, &plan, &error) == PXF_OK &&
                      pxf_workspace_create(plan, &workspace, &error) == PXF_OK &&
                      /* Only this call is repeated for each further image of the same shape. */
                      pxf_run(workspace, &input, &output, NULL, &error) == PXF_OK;
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            printf("%4d%s", after[y][x], x + 1 < SIDE ? "" : "\n");
    return 0;
}
