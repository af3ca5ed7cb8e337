#include "transform_trial.h"

#include "compare.h"
#include "content.h"
#include "options.h"
#include "support/unit.h"
#include "trial.h"

pxf_image noise_create(ref_format format, extent size, rng *random) {
    const pxf_shape shape = shape_of_format(format, size.width, size.height, size.batch);
    const pxf_image image = image_create(&shape);
    image_fill(&image, CONTENT_NOISE, random);
    for (int64_t i = 0, count = format.type == REF_F32 ? sample_count(&shape) : 0; i < count; i++)
        if (i % format.channels != format.alpha)
            ((float *)image.data)[i] -= 0.5F;
    return image;
}

extent extent_draw(const test_case *test, int trial, rng *random) {
    static const int smooth[] = {48, 60, 64, 75, 81, 96, 100, 125, 128, 135}, primes[] = {37, 53, 67, 97, 131};
    static const int ranges[][4] = {{1, 1, 1, 1},   {1, 4, 1, 4},    {2, 600, 1, 2}, {1, 3, 100, 600},
                                    {5, 40, 5, 40}, {30, 90, 5, 20}, {5, 20, 30, 90}};
    const int kind = trial % (2 + COUNT(ranges));
    extent size = {.batch = rng_one_in(random, 2) ? rng_between(random, 2, 3) : 1};
    if (kind < 2) {
        size.width = kind ? RNG_PICK(random, primes) : RNG_PICK(random, smooth);
        size.height = kind ? RNG_PICK(random, primes) : RNG_PICK(random, smooth);
    } else {
        size.width = rng_between(random, ranges[kind - 2][0], ranges[kind - 2][1]);
        size.height = rng_between(random, ranges[kind - 2][2], ranges[kind - 2][3]);
    }
    /* The reference's time goes with the samples, so many channels get fewer pixels. */
    const int64_t most_samples = settings.max_samples < 50000 ? settings.max_samples : 50000;
    while (size.width * size.height * size.batch * test->format.channels > most_samples) {
        int64_t *halved = size.width > size.height ? &size.width : &size.height;
        *(*halved > 1 ? halved : &size.batch) /= 2;
    }
    return size;
}

static layout draw_any_layout(const test_case *test, rng *random) {
    return (layout)rng_between(random, 0, (test->any_layout ? LAYOUT_COUNT : LAYOUT_PACKED_COUNT) - 1);
}

void check_image(const test_case *test, const char *pipeline, const pxf_image *image, const pxf_image *mask,
                 rng *random) {
    buffer input = buffer_create(image, draw_any_layout(test, random), random);
    if (test->any_layout && rng_one_in(random, 8)) {
        buffer_broadcast(&input, random);
        buffer_read(&input, image);
    }
    const allowance allowed = allowance_create(test, pipeline, image, mask);
    const buffer expected = buffer_create(&allowed.first, draw_any_layout(test, random), random);
    compare_within(test, pipeline, &input, &expected, &allowed, random);
    allowance_destroy(&allowed);
    free(expected.view.data);
    free(input.view.data);
}

void check_noise(const test_case *test, const char *pipeline, extent size, rng *random) {
    require_samples(size.width * size.height * size.batch * test->format.channels);
    const pxf_image image = noise_create(test->format, size, random);
    check_image(test, pipeline, &image, NULL, random);
    free(image.data);
}

void run_transform_trials(const test_case *test) {
    static const content others[] = {CONTENT_EXTREMES, CONTENT_SMOOTH, CONTENT_WIDE, CONTENT_CONSTANT};
    rng random = case_random(test);
    for (int trial = 0; trial < settings.shapes; trial++) {
        const pxf_image image = noise_create(test->format, extent_draw(test, trial, &random), &random);
        if (trial >= 2 && rng_one_in(&random, 3))
            image_fill(&image, RNG_PICK(&random, others), &random);
        check_image(test, test->pipeline, &image, NULL, &random);
        free(image.data);
    }
}

static void run_one_size(const test_case *test) {
    rng random = case_random(test);
    check_noise(test, test->pipeline, (extent){test->width, test->height, test->batch}, &random);
}

void add_sized_transforms(const case_row *rows, int count) {
    for (int i = 0; i < count; i++) {
        const case_row *row = &rows[i];
        case_add((test_case){run_one_size, row->format, row->width, row->height, row->batch, .any_layout = i % 2,
                             .on_slow = row->on_slow},
                 "%s", row->pipeline);
    }
}

void run_long_lines(const test_case *test) {
    rng random = case_random(test);
    check_noise(test, test->pipeline, (extent){test->width, test->height, test->batch}, &random);
    check_noise(test, test->pipeline, (extent){test->height, test->width, test->batch}, &random);
}
