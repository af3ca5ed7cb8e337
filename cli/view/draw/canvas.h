/* Pixels to draw on, and the colours of the view. */
#ifndef PIXFUSE_CLI_VIEW_CANVAS_H
#define PIXFUSE_CLI_VIEW_CANVAS_H

#include "../support.h"

typedef uint32_t colour; /* 0xRRGGBB */

enum {
    COLOUR_BACKGROUND = 0x15171B,
    COLOUR_BAR = 0x252930,
    COLOUR_TEXT = 0xECEEF1,
    COLOUR_FAINT = 0x9AA3B0,
    COLOUR_ACCENT = 0xFFC44D,
    COLOUR_ERROR = 0xA02128,
    COLOUR_NOTICE = 0x1D5C3A,
    COLOUR_NAN = 0xFF00FF,
    COLOUR_LIGHT_SQUARE = 0xCCCCCC,
    COLOUR_DARK_SQUARE = 0x999999
};

typedef struct box {
    int x, y, width, height;
} box;

/* Start from {0}. */
typedef struct canvas {
    colour *pixels;
    int width, height;
} canvas;

/* Leaves the pixels undefined. */
pxf_status canvas_resize(canvas *target, int width, int height, pxf_error *error);
void canvas_free(canvas *target);
/* As RGB, without a copy. */
pxf_image canvas_image(const canvas *source);

bool box_holds(box area, int x, int y);
box box_overlap(box a, box b);
static inline box canvas_box(const canvas *target) {
    return (box){0, 0, target->width, target->height};
}

void canvas_fill(const canvas *target, box area, colour paint);
/* Puts `source` with its corner at (x, y), but only within `area`. */
void canvas_copy(const canvas *target, box area, const canvas *source, int x, int y);

/* `cover` is from 0 to 255. */
static inline colour blend(colour under, colour over, unsigned cover) {
    colour mixed = 0;
    for (int shift = 0; shift < 24; shift += 8)
        mixed |= ((over >> shift & 255) * cover + (under >> shift & 255) * (255 - cover) + 127) / 255 << shift;
    return mixed;
}

#endif
