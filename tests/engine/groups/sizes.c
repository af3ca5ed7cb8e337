/* Shapes that meet launch limits and long strips ("sizes"), and more pixels than 32 bits can count ("huge"). */
#include <inttypes.h>
#include <stdio.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/trial.h"
#include "support/unit.h"

/* The huge image repeats a tile. Under border=wrap its result repeats the tile's result, which is cheap to check. The
 * sides are prime, so that an index which is off by a power of two lands on other values. */
enum {
    TILE_WIDTH = 251,
    TILE_HEIGHT = 127,
    HUGE_WIDTH = TILE_WIDTH * 185,
    HUGE_HEIGHT = TILE_HEIGHT * 367
};

static const ref_format gray8 = {REF_U8, 1, REF_NO_ALPHA};

void list_sizes(void) {
    static const case_row rows[] = {
        {"gaussian 1", {REF_U8, 1, REF_NO_ALPHA}, 3, 524281, 1, true},
        {"gaussian 1", {REF_U8, 1, REF_NO_ALPHA}, 524281, 3, 1, true},
        {"gaussian 1", {REF_U8, 1, REF_NO_ALPHA}, 3, 2, 70001, true},
        {"gaussian 1", {REF_F32, 1, REF_NO_ALPHA}, 1, 1100001, 1, false},
        {"gamma 0.4", {REF_U8, 1, REF_NO_ALPHA}, 3, 524281, 1, true},
        {"gray", {REF_U8, 3, REF_NO_ALPHA}, 2, 3, 70001, false},
        {"gaussian 2", {REF_U8, 1, REF_NO_ALPHA}, 3008, 2003, 1, false},
        {"gaussian 1.5", {REF_U8, 3, REF_NO_ALPHA}, 1001, 2003, 1, false},
        {"gaussian 2", {REF_F32, 1, REF_NO_ALPHA}, 2001, 1500, 1, false},
        {"gray | gamma 0.4 | gaussian 2 | threshold 190", {REF_U8, 3, REF_NO_ALPHA}, 2048, 1101, 1, false},
    };
    /* Each primitive with a small window and with a large one, which are kernels of their own. */
    static const char *const windows[] = {"correlate [0 -1 0; -1 5 -1; 0 -1 0]",
                                          "median 3",
                                          "median 11",
                                          "median 5",
                                          "erode 3",
                                          "dilate 51",
                                          "erode 15 shape=disk",
                                          "box 3",
                                          "adaptive 51"};
    static const int64_t extents[][3] = {{3, 524281, 1}, {524281, 3, 1}, {2, 1, 70001}};
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], false, 0);
    for (int w = 0; w < COUNT(windows); w++)
        for (int e = 0; e < COUNT(extents); e++)
            case_add((test_case){run_trials, gray8, extents[e][0], extents[e][1], extents[e][2], .on_slow = w < 2,
                                 .structured = true, .shapes = 1},
                     "%s", windows[w]);
}

/* The number after `key` in a file, or `fallback`. */
static int64_t read_amount(const char *path, const char *key, int64_t fallback) {
    char contents[4096] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return fallback;
    const char *found = fread(contents, 1, sizeof contents - 1, file) ? strstr(contents, key) : NULL;
    fclose(file);
    const int64_t amount = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    return amount > 0 ? amount : fallback;
}

/* Linux grants memory that it does not have, and kills the process that touches it. */
static bool host_has_room(int64_t bytes) {
    return read_amount("/proc/meminfo", "MemAvailable:", INT64_MAX) > bytes / 1024 &&
           read_amount("/sys/fs/cgroup/memory.max", "", INT64_MAX) > bytes;
}

static void repeat_row(uint8_t *row, const pxf_image *tile, int64_t y) {
    for (int64_t x = 0; x < HUGE_WIDTH; x += TILE_WIDTH)
        memcpy(row + x, (const uint8_t *)tile->data + y % TILE_HEIGHT * TILE_WIDTH, TILE_WIDTH);
}

/* Replaces the host image by its result, with both ends of the run in the device's own memory. */
static pxf_status run_resident(const test_case *test, const pxf_image *host, pxf_error *error) {
    pxf_device *device = test->only->device;
    pxf_image input = {0}, output = {0};
    runner r;
    pxf_status status = runner_create(device, test->pipeline, &host->shape, &r, error);
    if (status == PXF_OK)
        status = pxf_image_alloc(device, &host->shape, &input, error);
    if (status == PXF_OK)
        status = pxf_image_alloc(device, &host->shape, &output, error);
    if (status == PXF_OK)
        status = pxf_image_copy(device, host, &input, error);
    if (status == PXF_OK)
        status = pxf_run(r.workspace, &input, &output, NULL, error);
    if (status == PXF_OK)
        status = pxf_device_synchronize(device, NULL, error);
    if (status == PXF_OK)
        status = pxf_image_copy(device, &output, host, error);
    pxf_image_free(device, &input);
    pxf_image_free(device, &output);
    runner_destroy(&r);
    return status;
}

static int64_t first_wrong_row(const pxf_image *huge, const pxf_image *tile) {
    static uint8_t expected[HUGE_WIDTH];
    for (int64_t y = 0; y < HUGE_HEIGHT; y++) {
        repeat_row(expected, tile, y);
        if (memcmp(expected, (const uint8_t *)huge->data + y * HUGE_WIDTH, HUGE_WIDTH) != 0)
            return y;
    }
    return -1;
}

static void right_to_the_last_pixel(const test_case *test) {
    const pxf_shape shape = shape_of_format(gray8, HUGE_WIDTH, HUGE_HEIGHT, 1);
    assert_true(sample_count(&shape) - TILE_HEIGHT * HUGE_WIDTH > INT32_MAX);
    require_samples(sample_count(&shape));
    if (!host_has_room(sample_count(&shape) * (pxf_device_get_info(test->only->device)->is_gpu ? 2 : 4))) {
        print_message("this machine has too little free memory\n");
        skip();
    }
    rng random = case_random(test);
    const pxf_shape tile_shape = shape_of_format(gray8, TILE_WIDTH, TILE_HEIGHT, 1);
    const pxf_image tile = image_create(&tile_shape), huge = image_create(&shape);
    image_fill(&tile, CONTENT_NOISE, &random);
    const pxf_image tile_result = checked_result(test, test->pipeline, &tile);
    for (int64_t y = 0; y < HUGE_HEIGHT; y++)
        repeat_row((uint8_t *)huge.data + y * HUGE_WIDTH, &tile, y);

    pxf_error error;
    const pxf_status status = run_resident(test, &huge, &error);
    const int64_t wrong_row = status == PXF_OK ? first_wrong_row(&huge, &tile_result) : -1;
    free(huge.data);
    free(tile.data);
    free(tile_result.data);
    if (status == PXF_ERROR_MEMORY) {
        print_message("%s\n", error.message);
        skip();
    }
    test->only->runs++;
    test->only->failures += status != PXF_OK || wrong_row >= 0;
    if (status != PXF_OK)
        STOP("%s", error.message);
    if (wrong_row >= 0)
        STOP("row %" PRId64 " of %d is the first that is wrong", wrong_row, HUGE_HEIGHT);
}

/* The CPU's window filters share the code that finds their rows, so two stand for all. */
static void add_huge_windows(backend *on) {
    static const char *const windows[] = {"box 51",
                                          "erode 3",
                                          "erode 51",
                                          "dilate 51 shape=disk",
                                          "median 3",
                                          "median 11",
                                          "correlate [0 1; 2 1] divide=4"};
    const int count = settings.full || (!on->is_cpu && !on->is_slow) ? COUNT(windows) : (on->is_cpu ? 2 : 0);
    for (int w = 0; w < count; w++)
        case_add((test_case){right_to_the_last_pixel, gray8, .only = on}, "%s border=wrap", windows[w]);
}

void list_huge(void) {
    for (backend *on = backends; on < backends + backend_count; on++) {
        /* The CPU's variants differ within a row, not in how they find it, so the last and fastest stands for all. */
        if (on->is_cpu && on + 1 < backends + backend_count && on[1].is_cpu)
            continue;
        case_add((test_case){right_to_the_last_pixel, gray8, .only = on}, "gamma 0.4");
        case_add((test_case){right_to_the_last_pixel, gray8, .only = on}, "gaussian 1 border=wrap");
        if (!on->is_slow || settings.full)
            case_add((test_case){right_to_the_last_pixel, gray8, .only = on}, "rotate 180");
        /* Repeating a tile keeps each level's share. One bin here holds more than 2^32 samples. */
        if (!on->is_slow || settings.full)
            case_add((test_case){right_to_the_last_pixel, gray8, .only = on},
                     "clamp 0 40 | rgb | equalize | channel 0");
        add_huge_windows(on);
    }
}
