/* An input, its result and perhaps the images between them, lined up with each other. */
#ifndef PIXFUSE_CLI_VIEW_COMPARISON_H
#define PIXFUSE_CLI_VIEW_COMPARISON_H

#include "draw/picture.h"
#include "engine.h"
#include "outline.h"

/* Start from {0}. */
typedef struct comparison {
    picture input, result;
    picture *intermediates; /* after each stage but the last */
    size_t intermediate_count;
    pxf_reader *reader;
    pxf_volumes *volumes;         /* of the file; flat pages unless the pipeline looks along Z */
    int64_t volume, volume_count; /* the input's place among those, and how many they are */
    run_report report;
} comparison;

/* Gives the input its shape and meaning. A `volume` of -1 is the last. */
pxf_status comparison_open(comparison *pair, const char *path, int64_t volume, const pxf_file_options *options,
                           const pxf_pipeline *pipeline, pxf_error *error);
/* And then its pixels, with the first slice on show. */
pxf_status comparison_read(comparison *pair, pxf_error *error);
/* Shows this slice of the input, and what lies at its depth in the other pictures. */
void comparison_show_slice(comparison *pair, int64_t slice);
/* The number in the file of the input's page or slice. */
int64_t comparison_page(const comparison *pair);
/* `parts` is the outline of the pipeline's text. */
pxf_status comparison_run(comparison *pair, engine *devices, const pxf_pipeline *pipeline, const outline *parts,
                          bool every_stage, pxf_error *error);
void comparison_free(comparison *pair);

static inline size_t picture_count(const comparison *pair) {
    return pair->intermediate_count + 2;
}

static inline picture *picture_at(comparison *pair, size_t index) {
    return index == 0                          ? &pair->input
           : index <= pair->intermediate_count ? &pair->intermediates[index - 1]
                                               : &pair->result;
}

/* What holds all the pictures. */
extent comparison_bounds(comparison *pair);

#endif
