/* Pipelines and schedules that a test expects to succeed, and errors that it expects. */
#ifndef TESTS_OPS_PLANNING_H
#define TESTS_OPS_PLANNING_H

#include <unistd.h>

#include "plan/schedule.h"
#include "support/text.h"

enum {
    NO_ALPHA = -1
};

static inline pxf_shape shape_of(pxf_type type, int channels, int alpha) {
    pxf_shape shape = pxf_shape_of(40, 30, channels, type);
    shape.has_alpha = alpha != NO_ALPHA;
    shape.alpha = alpha;
    return shape;
}

static inline pxf_shape gray_of(int64_t width, int64_t height) {
    return pxf_shape_of(width, height, 1, PXF_U8);
}

static inline pxf_pipeline *parse(const char *source) {
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse(source, &pipeline, &error));
    return pipeline;
}

/* Destroys the pipeline. */
static inline pxf_schedule *schedule_once(pxf_pipeline *pipeline, pxf_shape shape, bool fuse) {
    pxf_schedule *schedule;
    ASSERT_OK(pxf_schedule_create(pipeline, &shape, NULL, fuse, &schedule, &error));
    pxf_pipeline_destroy(pipeline);
    return schedule;
}

static inline pxf_schedule *fused(const char *source, pxf_shape shape) {
    return schedule_once(parse(source), shape, true);
}

/* Holds the stages of the pipeline, which it destroys, to `expected`, where each is followed by a full stop. */
static inline void assert_stages(pxf_pipeline *pipeline, const char *expected) {
    pxf_schedule *schedule = schedule_once(pipeline, shape_of(PXF_U8, 3, NO_ALPHA), false);
    text stages = {0};
    for (int i = 0; i < schedule->pass_count; i++)
        text_append(&stages, "%s.", schedule->passes[i].stages);
    assert_string_equal(stages.chars, expected);
    free(stages.chars);
    pxf_schedule_destroy(schedule);
}

static inline void assert_says(const pxf_error *error, pxf_status status, const char *words) {
    if (error->status != status || !strstr(error->message, words))
        STOP("expected status %d and \"%s\", got %d and \"%s\"", status, words, error->status, error->message);
}

#define ASSERT_FAILS(call, status, words)       \
    do {                                        \
        pxf_error error = {0};                  \
        assert_int_equal((call), (status));     \
        assert_says(&error, (status), (words)); \
        assert_int_equal(error.length, 0);      \
    } while (0)

/* `marked` is the pipeline with the culprit between < and >. */
static inline void assert_refused(const char *marked, pxf_shape shape, const char *words) {
    const int offset = (int)strcspn(marked, "<"), length = (int)strcspn(marked, ">") - offset - 1;
    text source = {0};
    text_append(&source, "%.*s%.*s%s", offset, marked, length, marked + offset + 1, marked + offset + length + 2);
    pxf_pipeline *pipeline;
    pxf_schedule *schedule = NULL;
    pxf_error error = {0};
    if (pxf_pipeline_parse(source.chars, &pipeline, &error) == PXF_OK) {
        assert_int_equal(pxf_schedule_create(pipeline, &shape, NULL, false, &schedule, NULL), PXF_ERROR_PIPELINE);
        pxf_schedule_create(pipeline, &shape, NULL, true, &schedule, &error);
    }
    assert_says(&error, PXF_ERROR_PIPELINE, words);
    if (error.offset != offset || error.length != length)
        STOP("%s: the error points at %d bytes from %d", marked, error.length, error.offset);
    assert_null(schedule);
    pxf_pipeline_destroy(pipeline);
    free(source.chars);
}

/* A program is its opcodes in braces, after a * if it is per_sample. A separable filter is a >, a transform
 * a ~, and a roll +X+Y. */
static inline void sketch_program(const pxf_point_program *program, text *sketch) {
    static const char *const names[] = {"read", "constant", "table",   "above",    "gray",  "widen",
                                        "cast", "flip",     "differs", "choose",   "round", "colour",
                                        "add",  "sub",      "mul",     "divide",   "fma",   "min",
                                        "max",  "power",    "if_nan",  "if_equal", "gate"};
    text_append(sketch, "%s{", program->per_sample ? "*" : "");
    for (int i = 0; i < program->instruction_count; i++)
        text_append(sketch, "%s%s", i ? " " : "", names[program->instructions[i].opcode]);
    text_append(sketch, "}");
}

static inline void assert_passes(const char *source, pxf_shape shape, const char *expected) {
    pxf_schedule *schedule = fused(source, shape);
    text sketch = {0};
    for (int i = 0; i < schedule->pass_count; i++) {
        const pxf_pass *pass = &schedule->passes[i];
        if (pass->kind != PXF_KIND_POINT) {
            sketch_program(&pass->load, &sketch);
            text_append(&sketch, pass->kind == PXF_KIND_FOURIER ? " ~ " : " > ");
        }
        sketch_program(&pass->store, &sketch);
        if (pass->kind == PXF_KIND_POINT && (pass->point.roll_x != 0 || pass->point.roll_y != 0))
            text_append(&sketch, "+%d+%d", pass->point.roll_x, pass->point.roll_y);
        text_append(&sketch, ";");
    }
    assert_string_equal(sketch.chars, expected);
    free(sketch.chars);
    pxf_schedule_destroy(schedule);
}

/* A file of its own in the temporary folder. */
typedef struct scratch_file {
    char path[512];
    const char *name;
} scratch_file;

static inline void scratch_write(scratch_file *file, const char *bytes, size_t length) {
    const char *folder = getenv("TMPDIR");
    snprintf(file->path, sizeof file->path, "%s/pixfuse ops-XXXXXX", folder ? folder : "/tmp");
    const int descriptor = mkstemp(file->path);
    assert_true(descriptor >= 0);
    assert_int_equal(write(descriptor, bytes, length), length);
    close(descriptor);
    file->name = strrchr(file->path, '/') + 1;
}

/* A PBM file of the size that shape_of gives. */
static inline void scratch_white_picture(scratch_file *file) {
    const char bytes[9 + 40 / 8 * 30] = "P4\n40 30\n";
    scratch_write(file, bytes, sizeof bytes);
}

#endif
