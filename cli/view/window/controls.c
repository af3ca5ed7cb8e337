/* What keys and the pointer do. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "screen.h"

enum {
    GRIP = 8, /* how far from the divider it can be taken hold of */
    MAX_ZOOM = 128,
    NARROW_PANEL = 560
};

static size_t panel_count(const screen *view) {
    return view->divided ? 1 : picture_count(&view->state->pair);
}

static double clamp(double value, double low, double high) {
    return fmax(low, fmin(value, high));
}

void screen_arrange(screen *view) {
    const extent bounds = comparison_bounds(&view->state->pair);
    view->cells = (grid){.area = {0, TOP_BAR_HEIGHT, view->width, view->height - TOP_BAR_HEIGHT - BOTTOM_BAR_HEIGHT},
                         .above = CAPTION_HEIGHT,
                         .below = CAPTION_HEIGHT,
                         .gap = PANEL_GAP};
    arrange_grid(&view->cells, panel_count(view), bounds);
    if (view->cells.width / (view->divided ? 2 : 1) < NARROW_PANEL) {
        view->cells.above += LINE_HEIGHT;
        view->cells.height = MAX(view->cells.height - LINE_HEIGHT, 1);
    }
    if (!view->user_moved) {
        view->eye = camera_for_all(&view->cells, bounds);
        /* Pixels of uneven sizes would look like a pattern in the image. */
        if (view->eye.zoom > 1)
            view->eye.zoom = floor(view->eye.zoom);
    }
    view->eye.x = clamp(view->eye.x, bounds.x, bounds.x + bounds.width);
    view->eye.y = clamp(view->eye.y, bounds.y, bounds.y + bounds.height);
}

int pipeline_x(const screen *view, size_t offset) {
    const outline *edited = &view->state->edited;
    const int room = (view->width - 2 * MARGIN) / LETTER_WIDTH, all = count_letters(edited->text, SIZE_MAX);
    const int selected =
        edited->number_count ? count_letters(edited->text, edited->numbers[view->state->selected].offset) : 0;
    const int hidden = MAX(MIN(selected - room / 2, all - room), 0);
    return MARGIN + (count_letters(edited->text, offset) - hidden) * LETTER_WIDTH;
}

int divider_x(const screen *view) {
    return (int)round(view->divider * view->width);
}

bool pointer_in_panel(const screen *view, int *x, int *y) {
    for (size_t i = 0; i < panel_count(view); i++) {
        const box panel = panel_box(&view->cells, i);
        *x = view->pointer_x - panel.x;
        *y = view->pointer_y - panel.y;
        if (box_holds(panel, view->pointer_x, view->pointer_y))
            return true;
    }
    return false;
}

/* What is under the pointer stays there. */
static void zoom_to(screen *view, double zoom) {
    const double fitting = camera_for_all(&view->cells, comparison_bounds(&view->state->pair)).zoom;
    zoom = clamp(zoom, fmin(fitting / 4, 1), fmax(fitting, MAX_ZOOM));
    int x, y;
    if (pointer_in_panel(view, &x, &y)) {
        const double shrinkage = 1 / view->eye.zoom - 1 / zoom;
        view->eye.x += (x - view->cells.width / 2.0) * shrinkage;
        view->eye.y += (y - view->cells.height / 2.0) * shrinkage;
    }
    view->eye.zoom = zoom;
    view->user_moved = true;
}

/* By half octaves, so that 100% and 200% are on the way. */
void screen_wheel(screen *view, int notches) {
    zoom_to(view, exp2((round(2 * log2(view->eye.zoom)) + notches) / 2));
}

static void select_next(session *state, int direction) {
    const size_t count = state->edited.number_count;
    if (count)
        state->selected = (state->selected + (direction > 0 ? 1 : count - 1)) % count;
}

static void select_pointed(const screen *view) {
    const outline *edited = &view->state->edited;
    size_t number = 0;
    while (number < edited->number_count &&
           pipeline_x(view, edited->numbers[number].offset + edited->numbers[number].length) <= view->pointer_x)
        number++;
    if (number < edited->number_count)
        view->state->selected = number;
}

static void change_bands(session *state, int direction) {
    pxf_shape widest = shape_of_samples(&state->pair.input);
    for (size_t i = 1; i < picture_count(&state->pair); i++)
        if (shape_of_samples(picture_at(&state->pair, i)).channels > widest.channels)
            widest = shape_of_samples(picture_at(&state->pair, i));
    session_set_display(state, next_bands(state->bands, &widest, direction), state->rule);
}

static void change_range(session *state) {
    static const char *const names[RANGE_RULES] = {"automatic", "0 to white", "stretched to each image"};
    session_set_display(state, state->bands, (state->rule + 1) % RANGE_RULES);
    append_text(state->notice, sizeof state->notice, "display range: %s", names[state->rule]);
}

static void press_pipeline_key(session *state, int key, bool shift, bool control) {
    const step_size size = shift ? STEP_COARSE : control ? STEP_FINE : STEP_NORMAL;
    if (key == KEY_LEFT || key == KEY_RIGHT || key == '\t')
        select_next(state, key == KEY_LEFT || (key == '\t' && shift) ? -1 : 1);
    else if (key == KEY_UP || key == KEY_DOWN)
        session_step(state, key == KEY_UP ? 1 : -1, size);
    else if (key == KEY_BACKSPACE)
        session_reset(state);
    else if (key == 'n' || key == 'p')
        session_move(state, key == 'n' ? 1 : -1);
    else if (key == 'b')
        change_bands(state, shift ? -1 : 1);
    else if (key == 'r')
        change_range(state);
    else if (key == 's')
        session_save(state);
}

void screen_press(screen *view, int key, bool shift, bool control) {
    session *state = view->state;
    const bool showed_keys = view->shows_keys;
    view->shows_keys = key == 'h' && !showed_keys;
    *state->notice = '\0';
    if (key == 'q' || (key == KEY_ESCAPE && !showed_keys)) {
        view->closing = true;
    } else if (key == 'd') {
        view->divided = !view->divided;
    } else if (key == 't') {
        state->every_stage = !state->every_stage || view->divided;
        state->needs_run = true;
        view->divided = false;
    } else if (key == '+' || key == '-') {
        screen_wheel(view, key == '+' ? 1 : -1);
    } else if (key == '1') {
        zoom_to(view, 1);
    } else if (key == '0') {
        view->user_moved = false;
    } else {
        press_pipeline_key(state, key, shift, control);
    }
}

void screen_point(screen *view, int x, int y) {
    if (view->held == DRAGGING_DIVIDER) {
        view->divider = clamp((double)x / view->width, 0, 1);
    } else if (view->held == DRAGGING_PICTURE) {
        view->eye.x -= (x - view->pointer_x) / view->eye.zoom;
        view->eye.y -= (y - view->pointer_y) / view->eye.zoom;
        view->user_moved = true;
    }
    view->pointer_x = x;
    view->pointer_y = y;
}

void screen_button(screen *view, bool down) {
    view->held = DRAGGING_NOTHING;
    if (down && view->pointer_y < TOP_BAR_HEIGHT)
        select_pointed(view);
    else if (down)
        view->held =
            view->divided && abs(view->pointer_x - divider_x(view)) <= GRIP ? DRAGGING_DIVIDER : DRAGGING_PICTURE;
}
