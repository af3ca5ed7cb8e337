/* The window's contents, and what keys and the pointer do to them. Nothing here knows SDL. */
#ifndef PIXFUSE_CLI_VIEW_SCREEN_H
#define PIXFUSE_CLI_VIEW_SCREEN_H

#include "../draw/grid.h"

enum {
    TOP_BAR_HEIGHT = 2 * LINE_HEIGHT + 2 * MARGIN,
    BOTTOM_BAR_HEIGHT = CAPTION_HEIGHT + PANEL_GAP
};

typedef enum dragging {
    DRAGGING_NOTHING,
    DRAGGING_PICTURE,
    DRAGGING_DIVIDER
} dragging;

typedef struct screen {
    session *state;
    int width, height;
    grid cells;
    camera eye;
    bool user_moved; /* zoomed or panned, rather than fitted to the panels */
    bool divided, shows_keys, closing;
    double divider; /* as a share of the width */
    int pointer_x, pointer_y;
    dragging held;
} screen;

/* A key is its lower-case character, or one of these. */
typedef enum special_key {
    KEY_LEFT = 256,
    KEY_RIGHT,
    KEY_UP,
    KEY_DOWN,
    KEY_BACKSPACE,
    KEY_ESCAPE
} special_key;

/* Fits the grid, and the camera unless the user has moved it, to the size and the pictures. */
void screen_arrange(screen *view);
void screen_press(screen *view, int key, bool shift, bool control);
/* (-1, -1) is outside the window. */
void screen_point(screen *view, int x, int y);
void screen_button(screen *view, bool down);
void screen_wheel(screen *view, int notches);

/* `frame` has the screen's size. */
void screen_draw(screen *view, const canvas *frame);

/* Where a byte of the edited pipeline is drawn. A long one scrolls to keep the selected number in sight. */
int pipeline_x(const screen *view, size_t offset);
int divider_x(const screen *view);
/* Whether the pointer is on a panel, and where within it. */
bool pointer_in_panel(const screen *view, int *x, int *y);

#endif
