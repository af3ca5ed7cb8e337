#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "compare.h"
#include "content.h"
#include "options.h"
#include "support/text.h"

enum {
    LARGE_TRIALS = 2,
    /* Two of the widest GPU tiles and a little, so that wherever they start, one lies wholly inside. */
    INTERIOR_SAMPLES = 560,
    /* Multiplications in one trial, to keep plain C and the reference quick. The first may take five times as many. */
    MAX_WORK = 16 * 1000 * 1000
};

/* What a pipeline needs of an image to have an interior. */
typedef struct reach {
    int width, height; /* the windows, added up */
    int least_channels, most_channels;
    int work; /* for a sample */
} reach;

typedef struct stage_start {
    const test_case *test;
    const pxf_image *input;
} stage_start;

/* An operand is run and checked by itself, as the stage that it is part of must see it. */
static ref_image checked_operand(const char *pipeline, const void *context) {
    const stage_start *start = context;
    const pxf_image result = checked_result(start->test, pipeline, start->input);
    const ref_image twin = image_to_reference(&result);
    free(result.data);
    return twin;
}

static void check_stage(const test_case *test, const char *stage, const pxf_image *input, const pxf_image *output) {
    const ref_image from = image_to_reference(input), got = image_to_reference(output);
    const ref_result result = ref_is_join(stage)
                                  ? ref_join_stage(stage, &from, checked_operand, &(stage_start){test, input})
                                  : ref_apply(stage, &from);
    const ref_format wanted = result.exact.format;
    if (got.format.type != wanted.type || got.format.channels != wanted.channels || got.format.alpha != wanted.alpha ||
        got.width != result.exact.width || got.height != result.exact.height || got.batch != result.exact.batch)
        STOP("'%.300s' gives %s x%d with alpha %d, not %s x%d with alpha %d, or another size", stage,
             pxf_type_name(output->shape.type), got.format.channels, got.format.alpha,
             pxf_type_name(library_type(wanted.type)), wanted.channels, wanted.alpha);
    const int64_t at = ref_first_breach(&result, got.samples), pixel = at / wanted.channels;
    if (at >= 0) {
        print_case(test, stage);
        buffer_print("input", &(buffer){*input, pxf_shape_bytes(&input->shape)});
        STOP("plain C gives %.9g at x %" PRId64 ", y %" PRId64 ", channel %" PRId64 "; exactly, %sit is %.9g",
             got.samples[at], pixel % got.width, pixel / got.width % got.height, at % wanted.channels,
             result.promise == REF_WEIGHTED ? "weighted by alpha, " : "", result.exact.samples[at]);
    }
    for (int64_t i = 0, count = wanted.type == REF_F32 ? ref_sample_count(&got) : 0; i < count; i++)
        if (isnan(got.samples[i]) && ((const uint32_t *)output->data)[i] != 0x7FC00000)
            STOP("'%.300s' stores a NaN as 0x%" PRIX32, stage, ((const uint32_t *)output->data)[i]);
    free(from.samples);
    free(got.samples);
    free(result.exact.samples);
    free(result.allowed);
}

static pxf_image checked_stage(const test_case *test, const char *stage, const pxf_image *input) {
    const pxf_image output = run_plain(stage, input);
    check_stage(test, stage, input, &output);
    return output;
}

pxf_image checked_result(const test_case *test, const char *pipeline, const pxf_image *input) {
    text stages = {0};
    text_append(&stages, "%s", pipeline);
    char *rest = stages.chars;
    pxf_image current = checked_stage(test, ref_next_stage(&rest), input);
    while (rest) {
        const pxf_image previous = current;
        current = checked_stage(test, ref_next_stage(&rest), &previous);
        free(previous.data);
    }
    free(stages.chars);
    return current;
}

static void append_border(text *pipeline, int number, ref_format format, rng *random) {
    static const char *const borders[] = {"", " border=reflect", " border=constant", " border=nearest", " border=wrap"};
    const char *border = borders[number % COUNT(borders)];
    text_append(pipeline, "%s", !*border && rng_one_in(random, 2) ? " border=mirror" : border);
    if (!strstr(border, "constant") || rng_one_in(random, 4))
        return;
    if (format.type == REF_F32)
        text_append(pipeline, " fill=%g", rng_between(random, format.alpha == REF_NO_ALPHA ? -8 : 1, 8) / 8.0);
    else
        text_append(pipeline, " fill=%d", rng_between(random, 1, (int)ref_max(format.type)));
}

/* The case's pipeline with a border for each window: the first has the one that `border` counts to. */
static char *with_borders(const test_case *test, int border, reach *needs, rng *random) {
    text stages = {0}, pipeline = {0};
    text_append(&stages, "%s", test->pipeline);
    ref_format format = test->format;
    *needs = (reach){1, 1, format.channels, format.channels, 18};
    for (char *rest = stages.chars, *stage; (stage = ref_next_stage(&rest));) {
        text_append(&pipeline, "%s%s", pipeline.chars ? " | " : "", stage);
        int width, height;
        if (ref_window_size(stage, &width, &height) && !strstr(stage, " border=")) {
            append_border(&pipeline, border, format, random);
            border = rng_between(random, 0, 4);
            needs->width += width - 1;
            needs->height += height - 1;
            needs->work += ref_window_work(stage);
        }
        format = ref_format_after(stage, format);
        needs->least_channels = format.channels < needs->least_channels ? format.channels : needs->least_channels;
        needs->most_channels = format.channels > needs->most_channels ? format.channels : needs->most_channels;
    }
    free(stages.chars);
    return pipeline.chars;
}

static void draw_size(pxf_shape *shape, int trial, const reach *needs, rng *random) {
    const int wide = needs->width + (INTERIOR_SAMPLES + rng_between(random, 0, 300)) / needs->least_channels;
    const int high = needs->height + rng_between(random, 34, 60), tall = rng_between(random, 257, 330);
    const int sizes[][2][2] = {
        /* The least and the most, of the width and then of the height. */
        {{(wide | 15) + 1, (wide | 15) + 1}, {high, rng_one_in(random, 4) && tall > high ? tall : high}},
        {{wide | 1, wide | 1}, {high, high}},
        {{1, 1}, {1, 1}},
        {{1, 4}, {1, 4}},
        {{2, 2 * wide}, {1, 2}},
        {{1, 9}, {tall, 2 * tall}},
        {{5, 40}, {5, 40}},
        {{needs->width / 2, needs->width + 2}, {needs->height / 2, needs->height + 2}},
        {{120 / needs->least_channels, 270 / needs->least_channels}, {14, 35}},
    };
    const int kind = trial % COUNT(sizes);
    const int width = rng_between(random, sizes[kind][0][0], sizes[kind][0][1]);
    const int height = rng_between(random, sizes[kind][1][0], sizes[kind][1][1]);
    shape->width = width > 0 ? width : 1;
    shape->height = height > 0 ? height : 1;
    shape->batch = rng_one_in(random, kind < LARGE_TRIALS ? 6 : 2) ? rng_between(random, 2, 3) : 1;
}

/* Gives up the batch, then rows, then columns. */
static void shrink(pxf_shape *shape, int trial, const reach *needs) {
    const int64_t affordable = (trial == 0 ? 5 : 1) * MAX_WORK / needs->work;
    const int64_t samples = affordable < settings.max_samples ? affordable : settings.max_samples;
    const int64_t pixels = samples > needs->most_channels ? samples / needs->most_channels : 1;
    if (shape->batch * shape->height * shape->width > pixels)
        shape->batch = 1;
    if (shape->height * shape->width > pixels)
        shape->height = pixels > shape->width ? pixels / shape->width : 1;
    if (shape->width > pixels)
        shape->width = pixels;
}

static layout draw_loose_layout(rng *random) {
    return (layout)rng_between(random, LAYOUT_PACKED_COUNT, LAYOUT_COUNT - 1);
}

/* The first trial has aligned rows and the second has not, since a GPU treats the two differently. */
static layout draw_layout(const test_case *test, int trial, rng *random) {
    if (trial == 0)
        return rng_one_in(random, 2) ? LAYOUT_GAPLESS : LAYOUT_ALIGNED;
    if (test->any_layout && trial >= LARGE_TRIALS && rng_one_in(random, 2))
        return draw_loose_layout(random);
    const layout kind = (layout)rng_between(random, 0, LAYOUT_PACKED_COUNT - 1);
    return trial == 1 && kind == LAYOUT_ALIGNED ? LAYOUT_RAGGED : kind;
}

static void compare_laid_out(const test_case *test, const char *pipeline, const buffer *input, const pxf_image *result,
                             layout kind, rng *random) {
    const buffer expected = buffer_create(result, kind, random);
    compare_backends(test, pipeline, input, &expected, random);
    free(expected.view.data);
}

static void run_trial(const test_case *test, int trial, int border, content kind, rng *random) {
    reach needs;
    char *pipeline = with_borders(test, border, &needs, random);
    pxf_shape shape = shape_of_format(test->format, test->width, test->height, test->batch);
    if (!test->width) {
        draw_size(&shape, trial, &needs, random);
        shrink(&shape, trial, &needs);
    }
    const pxf_image image = image_create(&shape);
    image_fill(&image, kind, random);
    buffer input = buffer_create(&image, draw_layout(test, trial, random), random);
    if (test->any_layout && trial >= LARGE_TRIALS && rng_one_in(random, 5)) {
        buffer_broadcast(&input, random);
        buffer_read(&input, &image);
    }
    const pxf_image result = checked_result(test, pipeline, &image);
    compare_laid_out(test, pipeline, &input, &result, draw_layout(test, trial, random), random);
    free(input.view.data);

    /* Loose layouts need an interior too. */
    if (test->any_layout && trial == 1) {
        const buffer loose = buffer_create(&image, draw_loose_layout(random), random);
        compare_laid_out(test, pipeline, &loose, &result, draw_loose_layout(random), random);
        free(loose.view.data);
    }
    /* From planes to planes, a pipeline may run as a batch of gray images. */
    if (test->any_layout && shape.channels > 1 && (trial == 1 || shape.batch > 1)) {
        const buffer planar = buffer_create(&image, LAYOUT_PLANAR, random);
        compare_laid_out(test, pipeline, &planar, &result, LAYOUT_PLANAR, random);
        free(planar.view.data);
    }
    free(result.data);
    free(image.data);
    free(pipeline);
}

void require_samples(int64_t count) {
    if (count > settings.max_samples) {
        print_message("it needs more than --max-samples\n");
        skip();
    }
}

/* Only in noise and on terrain is a misplaced sample sure to show, so that is what the first images hold. */
static content draw_content(const test_case *test, int trial, int turn) {
    static const content harsh[] = {CONTENT_NOISE, CONTENT_TIES,     CONTENT_SPECIALS, CONTENT_PATCHES,
                                    CONTENT_NOISE, CONTENT_EXTREMES, CONTENT_SPECIALS};
    if (!test->structured)
        return (content)(turn % (trial < LARGE_TRIALS ? 2 : CONTENT_COUNT));
    if (trial < LARGE_TRIALS)
        return trial == 0 ? CONTENT_TERRAIN : harsh[turn % COUNT(harsh)];
    return (content)((turn + test->number) % CONTENT_STRUCTURED_COUNT);
}

void run_trials(const test_case *test) {
    require_samples(test->width * test->height * test->batch * test->format.channels);
    rng random = case_random(test);
    const int first_border = rng_between(&random, 0, 4), first_content = rng_between(&random, 0, CONTENT_COUNT - 1);
    const int64_t trials = test->shapes ? test->shapes : (test->width ? LARGE_TRIALS : settings.shapes);
    for (int trial = 0; trial < trials && trial < settings.shapes; trial++)
        run_trial(test, trial, first_border + trial, draw_content(test, trial, first_content + trial), &random);
}
