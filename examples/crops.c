/* Cuts a piece out of each of three images of different sizes, in one batch. The last is too small for its piece.
 *
 *     cc crops.c -lpixfuse -o crops && ./crops cuda
 */
#include <stdio.h>

#include <pixfuse/pixfuse.h>

enum {
    ITEMS = 3,
    PIECE = 4
};

static uint8_t rows[ITEMS][8] = {{10, 11, 12, 13, 14}, {20, 21, 22, 23, 24, 25, 26, 27}, {30, 31}};
static const int64_t widths[ITEMS] = {5, 8, 2};
static const double lefts[ITEMS] = {0, 2, 0}, mirrors[ITEMS] = {0, 1, 0};

/* Only this is repeated for each further batch. */
static bool run(pxf_batch *batch, uint8_t pieces[ITEMS][PIECE], pxf_error *error) {
    pxf_image outputs[ITEMS];
    bool done = pxf_batch_start(batch, ITEMS, NULL, error) == PXF_OK;
    for (size_t i = 0; done && i < ITEMS; i++) {
        const pxf_shape shape = pxf_shape_of(widths[i], 1, 1, PXF_U8), piece = pxf_shape_of(PIECE, 1, 1, PXF_U8);
        const pxf_image input = pxf_image_wrap(&shape, rows[i]);
        outputs[i] = pxf_image_wrap(&piece, pieces[i]);
        done = pxf_batch_set_image(batch, i, &input, NULL, error) == PXF_OK;
    }
    return done && pxf_batch_set_numbers(batch, "left", lefts, ITEMS, error) == PXF_OK &&
           pxf_batch_set_numbers(batch, "mirror", mirrors, ITEMS, error) == PXF_OK &&
           pxf_batch_run(batch, outputs, NULL, error) == PXF_OK;
}

int main(int argc, char **argv) {
    uint8_t pieces[ITEMS][PIECE] = {{0}};
    pxf_error error;
    pxf_device *device = NULL;
    pxf_pipeline *pipeline = NULL;
    pxf_batch *batch = NULL;
    const bool done = pxf_device_open(argc > 1 ? argv[1] : "cpu", 0, &device, &error) == PXF_OK &&
                      pxf_pipeline_parse("crop $left 0 4 1 | flip x when=$mirror", &pipeline, &error) == PXF_OK &&
                      pxf_batch_create(device, pipeline, 0, &batch, &error) == PXF_OK && run(batch, pieces, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; done && i < ITEMS; i++) {
        const pxf_error *failure = pxf_batch_item_error(batch, i);
        if (failure)
            printf("item %zu: %s\n", i, failure->message);
        else
            printf("%d %d %d %d\n", pieces[i][0], pieces[i][1], pieces[i][2], pieces[i][3]);
    }
    pxf_batch_destroy(batch);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    return done ? 0 : 1;
}
