/* Panels of one size in rows and columns, and the words around them. The window, the sheet and the terminal share
 * these. */
#ifndef PIXFUSE_CLI_VIEW_GRID_H
#define PIXFUSE_CLI_VIEW_GRID_H

#include "../session.h"
#include "font.h"

enum {
    MARGIN = 8,
    PANEL_GAP = 4,
    CAPTION_HEIGHT = LINE_HEIGHT + 4,
    MAX_LETTERS = 1024
};

typedef struct grid {
    box area;
    int above, below, gap; /* the room that is left around each panel */
    int columns, rows;
    int width, height; /* of a panel */
} grid;

/* Fills in the second half of `cells`, so that `count` pictures of those proportions come out largest. */
void arrange_grid(grid *cells, size_t count, extent bounds);
box panel_box(const grid *cells, size_t index);
camera camera_for_all(const grid *cells, extent bounds);

/* Draws a picture as it lies in `panel`, but only within `area`. */
pxf_status draw_picture(const canvas *frame, const session *state, picture *which, const camera *eye, box panel,
                        box area, pxf_error *error);
/* Its title and what it is, on a bar. */
void draw_caption(const canvas *frame, const picture *which, box area);

/* "photo.jpg (2 of 5), page 1 of 3" */
void describe_input(const session *state, char *text, size_t size);
/* "otsu 107, 12.3 ms on cpu (AMD EPYC)" */
void describe_run(const session *state, char *text, size_t size);

#endif
