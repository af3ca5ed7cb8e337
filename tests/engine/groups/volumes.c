/* The stages that look along Z, on one volume and on several. */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/text.h"
#include "support/unit.h"

enum {
    NONE = REF_NO_ALPHA
};

typedef struct volume_row {
    ref_format format;
    const char *pipeline; /* a $ stands for each border in turn */
    bool on_slow;
    int samples; /* the most in a trial, where the reference is slow; or 0 */
} volume_row;

static const volume_row rows[] = {
    {{REF_U16, 1, NONE}, "gaussian 1x0.5x1$", true, 0},
    {{REF_U8, 3, NONE}, "gamma 0.5 | gaussian 0x0x0.6$ | invert", false, 0},
    {{REF_U16, 2, 1}, "gaussian 0.6x0.6x9$", false, 0},
    {{REF_F32, 1, NONE}, "box 3x5x3$", false, 0},
    {{REF_U8, 4, 3}, "box 1x1x5$", false, 0},
    {{REF_U16, 1, NONE}, "unsharp 1x1x1 amount=30$", false, 0},
    {{REF_U8, 2, 1}, "unsharp 0x0x1$", false, 0},
    {{REF_U8, 1, NONE}, "median 3x3x3$", true, 0},
    {{REF_U16, 2, NONE}, "median 3x3x3$", false, 0},
    {{REF_F32, 1, NONE}, "median 3x3x3$", false, 0},
    {{REF_U16, 2, 0}, "median 5x1x3$", false, 0},
    {{REF_F32, 1, NONE}, "median 1x3x5$", false, 0},
    {{REF_U8, 1, NONE}, "median 7x7x7$", true, 3000},
    {{REF_U16, 1, NONE}, "median 41x41x41$", false, 12},
    {{REF_U8, 1, NONE}, "dilate 3x3x5$", true, 0},
    {{REF_F32, 2, NONE}, "open 1x1x3 iterations=2$", false, 0},
    {{REF_U16, 1, NONE}, "erode 1x1x47$", false, 6000},
    {{REF_U8, 3, NONE}, "close 5x3x5 shape=disk$", true, 6000},
    {{REF_F32, 1, NONE}, "tophat 3x3x3 shape=cross$", false, 6000},
    {{REF_U16, 1, NONE}, "dilate 131x1x3 shape=disk$", false, 2000},
    {{REF_U16, 1, NONE}, "project max", true, 0},
    {{REF_F32, 3, NONE}, "project min", false, 0},
    {{REF_U8, 1, NONE}, "project mean | threshold 100", false, 0},
    {{REF_U16, 2, 1}, "project sum", false, 0},
    {{REF_U16, 1, NONE}, "resize 21x9x4", true, 0},
    {{REF_U8, 4, 3}, "resize 50%x50%x170% filter=cubic", false, 0},
    {{REF_U8, 3, NONE}, "resize 9x9x7 filter=nearest", false, 0},
    {{REF_U8, 2, NONE}, "otsu", true, 0},
    {{REF_F32, 1, NONE}, "stretch | resize 100%x100%x40% filter=area | equalize", false, 0},
    {{REF_U8, 3, NONE}, "contrast 1.5", false, 0},
};

static char *with_border(const volume_row *row, int number) {
    static const char *const borders[] = {"mirror", "constant fill=1", "wrap", "reflect", "nearest"};
    const char *mark = row->pipeline + strcspn(row->pipeline, "$");
    text pipeline = {0};
    text_append(&pipeline, "%.*s", (int)(mark - row->pipeline), row->pipeline);
    if (*mark)
        text_append(&pipeline, " border=%s%s", borders[number % COUNT(borders)], mark + 1);
    return pipeline.chars;
}

/* Rows that are vectors, rows that are not, a single voxel, and volumes that are tall or deep. */
static pxf_shape draw_shape(const volume_row *row, int trial, rng *random) {
    static const int sizes[][4] = {{144, 4, 9, 1}, {71, 5, 6, 2},  {1, 1, 1, 1},
                                   {3, 70, 2, 1},  {4, 2, 100, 3}, {601, 1, 3, 1}};
    const int *size = sizes[trial % COUNT(sizes)];
    int64_t width = size[0], height = size[1], depth = size[2] > 2 ? size[2] + rng_between(random, 0, 2) : size[2];
    volume_count = row->samples ? 1 : size[3];
    while (row->samples && width * height * depth * row->format.channels > row->samples) {
        int64_t *longest = width >= height && width >= depth ? &width : height >= depth ? &height : &depth;
        *longest = (*longest + 1) / 2;
    }
    return shape_of_format(row->format, width, height, depth * volume_count);
}

/* Channel after channel, each with all its slices. */
static buffer as_planes(const pxf_image *image) {
    buffer planes = {image_create(&image->shape), pxf_shape_bytes(&image->shape)};
    pxf_image *view = &planes.view;
    view->stride_x = view->stride_channel;
    view->stride_y = view->stride_x * view->shape.width;
    view->stride_batch = view->stride_y * view->shape.height;
    view->stride_channel = view->stride_batch * view->shape.batch;
    buffer_write(&planes, image);
    return planes;
}

static void compare_and_free(const test_case *test, const char *pipeline, buffer input, buffer expected, rng *random) {
    compare_backends(test, pipeline, &input, &expected, random);
    free(input.view.data);
    free(expected.view.data);
}

static void run_volume_trial(const test_case *test, int trial, rng *random) {
    static const content contents[] = {CONTENT_NOISE, CONTENT_SPECIALS, CONTENT_NOISE, CONTENT_TIES, CONTENT_EXTREMES};
    const pxf_shape shape = draw_shape(test->data, trial, random);
    const pxf_image image = image_create(&shape);
    image_fill(&image, contents[trial % COUNT(contents)], random);
    char *pipeline = with_border(test->data, trial);
    const pxf_image result = checked_result(test, pipeline, &image);
    const layout from = trial ? (layout)rng_between(random, 0, LAYOUT_COUNT - 1) : LAYOUT_GAPLESS;
    const layout to = trial ? (layout)rng_between(random, 0, LAYOUT_COUNT - 1) : LAYOUT_ALIGNED;
    const buffer input = buffer_create(&image, from, random);
    compare_and_free(test, pipeline, input, buffer_create(&result, to, random), random);
    if (shape.channels > 1 && trial < 2) {
        const buffer planar = buffer_create(&image, LAYOUT_PLANAR, random);
        compare_and_free(test, pipeline, planar, buffer_create(&result, LAYOUT_PLANAR, random), random);
        compare_and_free(test, pipeline, as_planes(&image), as_planes(&result), random);
    }
    free(pipeline);
    free(result.data);
    free(image.data);
}

static void run_volume_trials(const test_case *test) {
    rng random = case_random(test);
    for (int trial = 0; trial < 6; trial++)
        run_volume_trial(test, trial, &random);
}

void list_volumes(void) {
    for (const volume_row *row = rows; row < rows + COUNT(rows); row++)
        case_add((test_case){run_volume_trials, row->format, .on_slow = row->on_slow, .data = row}, "%s",
                 row->pipeline);
}
