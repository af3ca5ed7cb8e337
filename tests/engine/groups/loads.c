/* `load`. Its picture is given from memory, and the result is held to that of the same stage on one image that has the
 * input's channels and the picture's side by side. */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/transform_trial.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

/* The picture has one channel, of the input's type. */
typedef struct loading {
    const char *before, *stage, *after; /* `stage` takes the picture as `key` */
    const char *key, *twin;
    ref_format format;
    bool on_slow;
} loading;

static pxf_image side_by_side(const pxf_image *image, const pxf_image *picture) {
    pxf_shape shape = image->shape;
    const int channels = shape.channels++;
    const pxf_image both = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++) {
        const int64_t pixel = i / shape.channels, c = i % shape.channels;
        sample_set(both.data, shape.type, i,
                   c < channels ? sample_get(image->data, shape.type, pixel * channels + c)
                                : sample_get(picture->data, shape.type, pixel % (shape.width * shape.height)));
    }
    return both;
}

/* Neither the picture that was given nor the pipeline is there any more when the plan runs. */
static runner plan_with(const loading *row, pxf_device *device, const pxf_shape *shape, const pxf_image *picture,
                        rng *random) {
    const buffer given = buffer_create(picture, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    pxf_pipeline *pipeline;
    runner r;
    ASSERT_OK(pxf_pipeline_parse(row->before, &pipeline, &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, row->stage, &error));
    ASSERT_OK(pxf_pipeline_set_image(pipeline, row->key, &given.view, &error));
    explicit_bzero(given.view.data, given.size);
    free(given.view.data);
    if (row->after)
        ASSERT_OK(pxf_pipeline_add(pipeline, row->after, &error));
    ASSERT_OK(pxf_plan_create(device, pipeline, shape, &r.plan, &error));
    pxf_pipeline_destroy(pipeline);
    ASSERT_OK(pxf_workspace_create(r.plan, &r.workspace, &error));
    return r;
}

static void check_load(const test_case *test, const pxf_image *image, const pxf_image *picture, rng *random) {
    const loading *row = test->data;
    const pxf_image both = side_by_side(image, picture), expected = checked_result(test, row->twin, &both);
    for (backend *on = backends; on < backends + backend_count; on++) {
        if (!case_runs_on(test, on))
            continue;
        runner r = plan_with(row, on->device, &image->shape, picture, random);
        /* The second run shows that no pass has written over the picture. */
        for (int run = 0; run < 2; run++, on->runs++) {
            const pxf_image output = image_create(&expected.shape);
            ASSERT_OK(pxf_run(r.workspace, image, &output, NULL, &error));
            if (memcmp(output.data, expected.data, pxf_shape_bytes(&expected.shape)) != 0)
                STOP("run %d on %s differs from '%s'", run, on->name, row->twin);
            free(output.data);
        }
        runner_destroy(&r);
    }
    free(expected.data);
    free(both.data);
}

static void loads_a_picture(const test_case *test) {
    static const extent sizes[] = {{301, 23, 3}, {1, 1, 1}, {64, 9, 1}, {3, 5, 2}};
    rng random = case_random(test);
    for (int i = 0; i < COUNT(sizes) && i < settings.shapes; i++) {
        const pxf_image image = noise_create(test->format, sizes[i], &random);
        const pxf_image picture = noise_create((ref_format){test->format.type, 1, NONE},
                                               (extent){sizes[i].width, sizes[i].height, 1}, &random);
        check_load(test, &image, &picture, &random);
        free(picture.data);
        free(image.data);
    }
}

void list_loads(void) {
    static const loading rows[] = {
        {"", "sub", NULL, "b", "sub (channel 0) (channel 1)", {REF_U16, 1, NONE}, true},
        {"", "div", NULL, "b", "div (channel 0 1 2) (channel 3)", {REF_F32, 3, NONE}, false},
        {"gaussian 1 | gaussian 2",
         "absdiff",
         "equalize",
         "b",
         "absdiff (channel 0 | gaussian 1 | gaussian 2) (channel 1) | equalize",
         {REF_U8, 1, NONE},
         false},
        {"", "load", NULL, "file", "channel 3", {REF_U8, 3, NONE}, false},
        {"", "load", "otsu", "file", "channel 1 | otsu", {REF_U8, 1, NONE}, true},
        {"", "load", "sobel", "file", "channel 1 | sobel", {REF_U8, 1, NONE}, false},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){loads_a_picture, rows[i].format, .on_slow = rows[i].on_slow, .data = &rows[i]}, "%s",
                 rows[i].twin);
}
