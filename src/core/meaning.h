/* The meaning of samples, and what a pipeline does to it. */
#ifndef PXF_CORE_MEANING_H
#define PXF_CORE_MEANING_H

#include <pixfuse/meaning.h>

#include "core/image.h"

enum {
    PXF_MAX_AXES = 8,
    PXF_PALETTE_ENTRY = 4 /* numbers: red, green, blue and alpha */
};

/* Fails unless the meaning, which may be NULL, suits the shape. */
pxf_status pxf_meaning_check(const pxf_meaning *meaning, const pxf_shape *shape, pxf_error *error);
/* One block, released by free(), with the palette and with the axes' names and lengths. NULL if memory ran out. */
pxf_meaning *pxf_meaning_copy(const pxf_meaning *meaning);
/* Whether stages treat the two alike. Axes, pages, places and reductions are not compared. Accepts NULL. */
bool pxf_meaning_equal(const pxf_meaning *a, const pxf_meaning *b);
bool pxf_same_ground(const pxf_meaning *a, const pxf_meaning *b);
bool pxf_same_reduction(const pxf_meaning *a, const pxf_meaning *b);
/* The shape of the samples alone. */
static inline pxf_shape pxf_without_masks(pxf_shape shape, const pxf_meaning *meaning) {
    shape.channels -= meaning->mask_channels;
    return shape;
}

/* One without a length or a spacing if it has none of that name. */
const pxf_axis *pxf_meaning_axis(const pxf_meaning *meaning, char name);
/* The product of the lengths of the axes before Y and X. */
int64_t pxf_meaning_pages(const pxf_meaning *meaning);

/* The point (x, y) of one picture is (xx * x + xy * y + x0, yx * x + yy * y + y0) of another. Pixels' corners are at
 * whole numbers. */
typedef struct pxf_affine {
    double xx, xy, x0, yx, yy, y0;
} pxf_affine;

#define PXF_IDENTITY ((pxf_affine){.xx = 1, .yy = 1})

static inline bool pxf_affine_is_identity(const pxf_affine *map) {
    return map->xx == 1 && map->yy == 1 && map->xy == 0 && map->yx == 0 && map->x0 == 0 && map->y0 == 0;
}

/* Whether it does more than scale, mirror and turn by right angles. */
static inline bool pxf_affine_is_oblique(const pxf_affine *map) {
    return (map->xy != 0 || map->yx != 0) && (map->xx != 0 || map->yy != 0);
}

/* What still holds of a picture after a stage, or after all of them. */
enum {
    PXF_KEEPS_PLACES = 1,  /* the changes' `map` holds */
    PXF_KEEPS_COLOURS = 2, /* the channels are still those of the input's colour space */
    PXF_KEEPS_SAMPLES = 4, /* every sample is as it was, in its place and channel */
    PXF_KEEPS_LEVELS = 8,  /* an area of one value keeps that value, so units, scale and offset hold */
    PXF_KEEPS_ZERO = 16,   /* an area of 0 does */
    PXF_KEEPS_VALUES = 32, /* samples were only moved or picked, so each is one of the input's, or a fill */
    PXF_KEEPS_ALL = 63
};

/* Warps after which a picture still shows the same things, though no map may say where. */
enum {
    PXF_LEVELS_LINES = 1, /* a small turn that only the run finds. The map holds but for that */
    PXF_BENDS = 2
};

/* How a picture came from another, such as a file's upright page. */
typedef struct pxf_changes {
    unsigned keeps;
    pxf_affine map;      /* from the new picture to the old */
    pxf_meaning meaning; /* of the new picture, without axes. It has a palette only if that still holds */
    /* For each channel of the new picture, the one of the old that it was made from, or -1 if it mixes several. */
    int8_t channels[PXF_MAX_CHANNELS];
    unsigned warping; /* PXF_LEVELS_LINES and PXF_BENDS */
} pxf_changes;

/* Those of a picture that is left as it is. `meaning` may be NULL. */
pxf_changes pxf_no_changes(const pxf_meaning *meaning);

#endif
