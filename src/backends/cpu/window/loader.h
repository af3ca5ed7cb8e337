/* Gives a window filter its input: pieces of rows, put through the load program and extended by the border rule. */
#ifndef PXF_BACKENDS_CPU_WINDOW_LOADER_H
#define PXF_BACKENDS_CPU_WINDOW_LOADER_H

#include "backends/cpu/pass.h"
#include "primitives/point/cpu/routine.h"

/* A column beyond the image. It stands for `column`, and starts a run of `length` whose columns are `step` apart. */
typedef struct pxf_margin {
    int32_t column, step, length;
} pxf_margin;

typedef struct pxf_loader {
    pxf_routine routine;
    bool is_copy;
    pxf_shape shape; /* of the program's result */
    pxf_border border;
    int64_t pixel_bytes;
    pxf_margin *margins; /* the `left` before the image, and those after it */
    int64_t left;
    const float *fill;
} pxf_loader;

/* One image of the batch, and memory to load it with. */
typedef struct pxf_load_site {
    const pxf_image *image;
    int64_t n;
    char *buffer;  /* holds the longest piece */
    char *scratch; /* the routine's */
} pxf_load_site;

/* Pieces may reach `left` and `right` pixels beyond the image. Free the loader even if this fails. */
pxf_status pxf_loader_init(pxf_loader *loader, const pxf_pass_setting *setting, int64_t left, int64_t right,
                           pxf_error *error);
void pxf_loader_free(pxf_loader *loader);

/* `count` packed pixels from (x, y), in the site's buffer or in the image itself. The row may be any, and at least one
 * of the columns is inside the image. */
const char *pxf_load(const pxf_loader *loader, const pxf_load_site *site, int64_t y, int64_t x, int64_t count);

#endif
