/* Running a pipeline that is planned anew after each edit. */
#ifndef PIXFUSE_CLI_VIEW_ENGINE_H
#define PIXFUSE_CLI_VIEW_ENGINE_H

#include "draw/picture.h"

typedef struct run_report {
    const pxf_device_info *device;
    double ms;        /* transfers and computing, without start-up */
    char values[256]; /* "otsu 107", or empty */
} run_report;

typedef struct engine {
    pxf_device *cpu;
    pxf_device *other; /* NULL, or what runs the pipeline in place of the CPU */
    bool automatic, gpu_tried;
    const pxf_file_options *options; /* for the files that a pipeline names */
} engine;

/* `device` and `threads` are as for pxf_device_open. Close the engine also if this fails. */
pxf_status engine_open(engine *devices, const char *device, int32_t threads, const pxf_file_options *options,
                       pxf_error *error);
void engine_close(engine *devices);

pxf_status engine_parse(const engine *devices, const char *text, pxf_pipeline **pipeline, pxf_error *error);

/* `output` is {0} or an earlier result, whose memory is used again if it can be. It is yet to be given a slice to show.
 * `report` describes the last run. */
pxf_status engine_run(engine *devices, const pxf_pipeline *pipeline, const picture *input, picture *output,
                      run_report *report, pxf_error *error);

/* `meaning` may be NULL. */
pxf_status run_text(pxf_device *device, const char *text, const pxf_image *input, const pxf_meaning *meaning,
                    pxf_image *output, pxf_error *error);

static inline picture without_pixels(const picture *which) {
    return (picture){
        .volume.shape = which->volume.shape, .meaning.of_samples = which->meaning.of_samples, .place = which->place};
}

/* Gives such a picture the shape, meaning and place of its result, and fails as a run would if the pipeline does not
 * suit it. */
pxf_status plan_shape(pxf_device *device, const pxf_pipeline *pipeline, picture *planned, pxf_error *error);

#endif
