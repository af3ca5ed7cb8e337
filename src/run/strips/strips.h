/* Running a plan on an image that is never in memory whole, with the same bytes as in one piece.
 *
 * The result is made a strip of rows at a time, each from the rows of the input that it depends on. What depends on far
 * rows is prepared by earlier sweeps through the input: statistics are gathered, objects are joined across seams, the
 * first and last rows of an image that wraps are saved, and an image that a step needs whole is collected.
 *
 * A volume goes the same way, with its slices in place of rows, so that a strip is a slab. A projection is accumulated
 * by a sweep of its own. */
#ifndef PXF_RUN_STRIPS_STRIPS_H
#define PXF_RUN_STRIPS_STRIPS_H

#include "backends/backend.h"

/* Serves one run. */
typedef struct pxf_strips pxf_strips;

typedef struct pxf_strips_needs {
    int64_t bytes;     /* at most, on the device and on the host each. Above the limit if no strips are small enough */
    bool reads_again;  /* `restart` may be called */
    const char *whole; /* the stages of the pass with the most whole images to hold, or NULL */
} pxf_strips_needs;

/* Where the input comes from and the result goes. Rows or slices pass in order, as gapless host images. */
typedef struct pxf_strips_ends {
    void *context;
    pxf_status (*read)(void *context, const pxf_image *rows, pxf_error *error);
    pxf_status (*restart)(void *context, pxf_error *error); /* reading, from the top */
    pxf_status (*write)(void *context, const pxf_image *rows, pxf_error *error);
} pxf_strips_ends;

/* The schedule is for one image or one volume, and outlives the result. This allocates no images. */
pxf_status pxf_strips_create(pxf_device *device, const pxf_schedule *schedule, int64_t limit_bytes, pxf_strips **strips,
                             pxf_error *error);
void pxf_strips_destroy(pxf_strips *strips);
const pxf_strips_needs *pxf_strips_get_needs(const pxf_strips *strips);

/* Every row of the input is read at least once before the last is written, so that damage is found in time. Adds to
 * `phase_ms`. */
pxf_status pxf_strips_run(pxf_strips *strips, const pxf_strips_ends *ends, double phase_ms[PXF_PHASE_COUNT],
                          pxf_error *error);
/* After a run. The values are released with free(). */
pxf_status pxf_strips_values(pxf_strips *strips, pxf_reported_value **values, pxf_error *error);

#endif
