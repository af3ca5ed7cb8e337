/* A batch of random items, each with the result of a run on it alone.
 *
 * A pipeline may use $x, $y, $w and $h, a rectangle of the item; $on, which is 0 or 1; $n, from 1 to 3; and $other, an
 * image of the item's shape. `load mask` gives 16x16 gray pixels. */
#ifndef TESTS_BATCH_TRIAL_H
#define TESTS_BATCH_TRIAL_H

#include "api/job.h"
#include "support/random.h"

#define TRAINING_PIPELINE                                                      \
    "rgb | crop $x $y $w $h | resize 24x20 filter=linear | flip x when=$on | " \
    "normalize [0.485 0.456 0.406] [0.229 0.224 0.225] | cast f16"

/* A test on the device of that name. */
#define ON(test, device) \
    { #test "_on_" device, test, .initial_state = (device) }

/* Bits for the kinds of item that a trial draws from. */
enum {
    HOST_IMAGES = 1,
    DEVICE_IMAGES = 2,
    JPEG_BYTES = 4,
    PNG_BYTES = 8,
    JPEG_PATHS = 16,
    PNG_PATHS = 32,
    IMAGES = HOST_IMAGES | DEVICE_IMAGES,
    ALL_KINDS = 63
};

enum {
    TRIAL_NUMBERS = 6,
    MOST_ITEMS = 64
};

typedef struct trial_setting {
    const char *pipeline;
    int count, kinds;
    int channels; /* 0 for 1 or 3 */
    int longest;  /* side */
    uint64_t seed;
} trial_setting;

typedef struct trial_item {
    int kind;
    pxf_image samples; /* gapless, as a reader gives them */
    pxf_image other, expected;
    int64_t input_at, output_at; /* in the trial's two blocks on the device */
    void *bytes;
    size_t size;
    char path[64];
} trial_item;

typedef struct trial {
    trial_setting setting;
    pxf_device *device;
    pxf_pipeline *pipeline;
    trial_item items[MOST_ITEMS];
    double numbers[TRIAL_NUMBERS][MOST_ITEMS];
    pxf_image inputs, results, host_results; /* rows of bytes, of which the first two are on the device */
    pxf_image outputs[MOST_ITEMS];           /* planar */
} trial;

trial *trial_create(pxf_device *device, const trial_setting *setting);
void trial_destroy(trial *t);

/* Any CUDA or OpenCL device decodes its JPEGs, in groups of at least so many, and the larger ones only in part. */
pxf_batch *trial_batch(const trial *t, int least_group);

/* Starts the batch with the trial's items and parameters, and clears the outputs. */
pxf_status trial_fill(trial *t, pxf_batch *batch, bool outputs_on_host, pxf_error *error);
/* Waits for the run, and compares the outputs of the items that have not failed. Returns how many have. */
int trial_check(trial *t, const pxf_batch *batch);
/* All of that, with no failure. */
void trial_run(trial *t, pxf_batch *batch, bool outputs_on_host);

#endif
