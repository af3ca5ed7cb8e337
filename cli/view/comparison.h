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
    pxf_reader *reader;  /* at the input's page */
    int64_t *taken;      /* the numbers of the pages that --pages takes */
    int64_t page, pages; /* the input's place among those, and how many they are */
    run_report report;
} comparison;

/* A `page` of -1 is the last. */
pxf_status comparison_read(comparison *pair, const char *path, int64_t page, const pxf_file_options *options,
                           const pxf_pipeline *pipeline, pxf_error *error);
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
