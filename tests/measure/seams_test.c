/* Stages on objects give the bytes of one piece, in chunks that are cut anywhere and in strips of any height. */
#include "run/plan.h"
#include "run/strips/strips.h"
#include "support/random.h"
#include "support/unit.h"

enum {
    MOST_CUTS = 4,
    MOST_PARTS = MOST_CUTS * MOST_CUTS * MOST_CUTS,
    MOST_IMAGES = 16
};

static const char *const pipelines[] = {"label",
                                        "label connectivity=4",
                                        "despeckle 9",
                                        "despeckle 40 of=black connectivity=4",
                                        "fillholes",
                                        "canny 200 700",
                                        "invert | despeckle 3 | dilate 3 | fillholes | label | flip y"};

typedef struct trial {
    pxf_device *device;
    pxf_plan *plan;
    pxf_image input, whole, result;
    double reported; /* the last number of the first value, or -1 */
    int64_t bytes_read, bytes_written;
} trial;

static pxf_image new_image(const pxf_shape *shape) {
    return pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
}

static double last_number(const pxf_reported_value *values) {
    return values ? values->numbers[values->images * values->channels - 1] : -1;
}

/* Noise near the density at which objects reach across the image, and so wind through many parts. */
static trial start_trial(const char *text, rng *random) {
    trial t = {0};
    const int depth = rng_one_in(random, 2) ? 0 : rng_between(random, 1, 9), side = depth ? 14 : 70;
    const pxf_shape shape = {rng_between(random, 1, side), rng_between(random, 1, side), depth ? depth : 1,
                             rng_one_in(random, 4) ? 2 : 1, .type = PXF_U8};
    t.input = new_image(&shape);
    const int percent = rng_between(random, depth ? 5 : 30, depth ? 90 : 70);
    for (size_t i = 0; i < pxf_shape_bytes(&shape); i++)
        ((uint8_t *)t.input.data)[i] = rng_between(random, 0, 99) < percent ? 255 : 0;
    pxf_pipeline *pipeline;
    pxf_workspace *workspace;
    const pxf_reported_value *values;
    ASSERT_OK(pxf_device_open("cpu", 1, &t.device, &error));
    ASSERT_OK(pxf_pipeline_parse(text, &pipeline, &error));
    ASSERT_OK(pxf_plan_create_with(t.device, pipeline, &shape, &(pxf_meaning){.depth = depth}, &t.plan, &error));
    const pxf_shape result = pxf_plan_output_shape(t.plan);
    t.whole = new_image(&result);
    t.result = new_image(&result);
    ASSERT_OK(pxf_workspace_create(t.plan, &workspace, &error));
    ASSERT_OK(pxf_run(workspace, &t.input, &t.whole, NULL, &error));
    ASSERT_OK(pxf_workspace_get_values(workspace, &values, &error));
    t.reported = last_number(values);
    pxf_workspace_destroy(workspace);
    pxf_pipeline_destroy(pipeline);
    return t;
}

static void end_trial(trial *t, const char *text, int seed) {
    if (memcmp(t->whole.data, t->result.data, pxf_shape_bytes(&t->whole.shape)) != 0)
        STOP("'%s' on %s differs with the seed %d", text, pxf_shape_describe(&t->input.shape).chars, seed);
    free(t->input.data);
    free(t->whole.data);
    free(t->result.data);
    pxf_plan_destroy(t->plan);
    pxf_device_close(t->device);
}

typedef struct box {
    int64_t first[3], length[3];
} box;

/* A grid, from its last part to its first. */
static int cut(const pxf_shape *shape, rng *random, box *boxes) {
    const int64_t lengths[] = {shape->width, shape->height, shape->batch};
    int count = 1;
    boxes[0] = (box){{0}, {shape->width, shape->height, shape->batch}};
    for (int axis = 0; axis < 3; axis++) {
        const int before = count;
        int64_t left = lengths[axis];
        for (int k = rng_between(random, 1, MOST_CUTS); k > 1 && left > 1; k--) {
            const int64_t taken = rng_between(random, 1, (int)left - 1);
            for (int i = 0; i < before; i++, count++) {
                boxes[count] = boxes[i];
                boxes[count].length[axis] = taken;
                boxes[i].first[axis] += taken;
                boxes[i].length[axis] -= taken;
            }
            left -= taken;
        }
    }
    return count;
}

static pxf_image view_of(pxf_image image, const box *b) {
    image.offset += b->first[0] * image.stride_x + b->first[1] * image.stride_y + b->first[2] * image.stride_batch;
    image.shape.width = b->length[0];
    image.shape.height = b->length[1];
    image.shape.batch = b->length[2];
    return image;
}

static void run_in_chunks(const pxf_steps *steps, size_t step, const pxf_image *source, const pxf_image *target,
                          rng *random) {
    box boxes[MOST_PARTS];
    pxf_image parts[MOST_PARTS];
    pxf_blob seams[MOST_PARTS], outcomes[MOST_PARTS];
    const int count = cut(&source->shape, random, boxes);
    for (int i = 0; i < count; i++) {
        const pxf_image view = view_of(*source, &boxes[i]);
        const int64_t *at = boxes[i].first;
        parts[i] = new_image(&view.shape);
        ASSERT_OK(pxf_image_copy(NULL, &view, &parts[i], &error));
        ASSERT_OK(pxf_step_find_seams(steps, step, &parts[i], at[0], at[1], at[2], &seams[i], &error));
    }
    assert_int_equal(pxf_step_join_seams(steps, step, seams, (size_t)count - 1, outcomes, NULL), PXF_ERROR_ARGUMENT);
    ASSERT_OK(pxf_step_join_seams(steps, step, seams, (size_t)count, outcomes, &error));
    for (int i = 0; i < count; i++) {
        const pxf_image view = view_of(*target, &boxes[i]), made = new_image(&view.shape);
        const pxf_blob cut_short = {outcomes[i].bytes, outcomes[i].size - 1};
        assert_int_equal(pxf_step_map_objects(steps, step, &cut_short, &parts[i], &made, NULL), PXF_ERROR_ARGUMENT);
        ASSERT_OK(pxf_step_map_objects(steps, step, &outcomes[i], &parts[i], &made, &error));
        ASSERT_OK(pxf_image_copy(NULL, &made, &view, &error));
        free(made.data);
        free(parts[i].data);
        free(seams[i].bytes);
        free(outcomes[i].bytes);
    }
}

static void chunks_are_joined(void **state) {
    (void)state;
    for (int seed = 0; seed < 60 * COUNT(pipelines); seed++) {
        rng random = rng_stream(1, (uint64_t)seed);
        trial t = start_trial(pipelines[seed % COUNT(pipelines)], &random);
        pxf_steps *steps;
        ASSERT_OK(pxf_steps_create(t.plan, &steps, &error));
        pxf_image images[MOST_IMAGES] = {t.input, t.result};
        const pxf_step_info *info;
        for (size_t i = 0; (info = pxf_step_at(steps, i)); i++) {
            assert_true(info->target.number < MOST_IMAGES);
            pxf_image *source = &images[info->source.number], *target = &images[info->target.number];
            if (!target->data)
                *target = new_image(&info->target.shape);
            if (info->dependence == PXF_ON_OBJECTS && !rng_one_in(&random, 10))
                run_in_chunks(steps, i, source, target, &random);
            else
                ASSERT_OK(pxf_step_run(steps, i, &(pxf_region){0, 0, target->shape.width, target->shape.height}, source,
                                       info->side.number < 0 ? NULL : &images[info->side.number], NULL, target,
                                       &error));
        }
        for (int i = 2; i < MOST_IMAGES; i++)
            free(images[i].data);
        pxf_steps_destroy(steps);
        end_trial(&t, pipelines[seed % COUNT(pipelines)], seed);
    }
}

static pxf_status read_rows(void *context, const pxf_image *rows, pxf_error *error) {
    (void)error;
    trial *t = context;
    memcpy(pxf_image_row(rows, 0, 0), (char *)t->input.data + t->bytes_read, pxf_shape_bytes(&rows->shape));
    t->bytes_read += (int64_t)pxf_shape_bytes(&rows->shape);
    return PXF_OK;
}

static pxf_status restart(void *context, pxf_error *error) {
    (void)error;
    ((trial *)context)->bytes_read = 0;
    return PXF_OK;
}

static pxf_status write_rows(void *context, const pxf_image *rows, pxf_error *error) {
    (void)error;
    trial *t = context;
    memcpy((char *)t->result.data + t->bytes_written, pxf_image_row(rows, 0, 0), pxf_shape_bytes(&rows->shape));
    t->bytes_written += (int64_t)pxf_shape_bytes(&rows->shape);
    return PXF_OK;
}

static void strips_are_joined(void **state) {
    (void)state;
    for (int seed = 0; seed < 40 * COUNT(pipelines); seed++) {
        rng random = rng_stream(2, (uint64_t)seed);
        trial t = start_trial(pipelines[seed % COUNT(pipelines)], &random);
        pxf_strips *strips;
        pxf_reported_value *values;
        ASSERT_OK(pxf_strips_create(t.device, t.plan->schedule, 1 << rng_between(&random, 12, 20), &strips, &error));
        ASSERT_OK(pxf_strips_run(strips, &(pxf_strips_ends){&t, read_rows, restart, write_rows},
                                 (double[PXF_PHASE_COUNT]){0}, &error));
        ASSERT_OK(pxf_strips_values(strips, &values, &error));
        assert_true(last_number(values) == t.reported);
        free(values);
        pxf_strips_destroy(strips);
        end_trial(&t, pipelines[seed % COUNT(pipelines)], seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_are_joined),
        cmocka_unit_test(strips_are_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
