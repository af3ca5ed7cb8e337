/* Drawing the window's contents. */
#include "screen.h"

#include <stdio.h>
#include <sys/param.h>

static const struct {
    const char *keys, *effect;
} key_help[] = {{"Left Right", "pick a number; so does a click on it"},
                {"Up Down", "step it; with Shift ten times as far, with Ctrl a tenth"},
                {"Backspace", "return to the numbers as given"},
                {"d", "side by side, or under a divider that can be dragged"},
                {"t", "a panel after every stage, or only the last"},
                {"+ - wheel", "zoom; drag to pan"},
                {"0  1", "fit the window; pixel for pixel"},
                {"b  Shift-b", "next or previous bands"},
                {"r", "display range: automatic, full, stretched"},
                {"n  p", "next or previous input, page or slice"},
                {"s", "save the result in the working folder"},
                {"h  ?", "show or hide these keys"},
                {"q  Esc", "leave, and print the pipeline"}};

static void draw_pipeline(const screen *view, const canvas *frame) {
    const session *state = view->state;
    const outline *edited = &state->edited;
    const int start = pipeline_x(view, 0);
    const box below = {MARGIN, MARGIN + LINE_HEIGHT + 2, view->width - 2 * MARGIN, LINE_HEIGHT};
    draw_text(frame, (box){start, MARGIN, view->width - MARGIN - start, LINE_HEIGHT}, edited->text, COLOUR_TEXT);
    if (!edited->number_count) {
        draw_text(frame, below, "this pipeline has no numbers to step", COLOUR_FAINT);
        return;
    }
    const outline_span *number = &edited->numbers[state->selected];
    char text[MAX_LETTERS];
    snprintf(text, sizeof text, "%.*s", (int)number->length, edited->text + number->offset);
    const box word = {pipeline_x(view, number->offset), MARGIN, text_width(text), LINE_HEIGHT};
    canvas_fill(frame, word, COLOUR_ACCENT);
    draw_text(frame, word, text, COLOUR_BACKGROUND);
    snprintf(text, sizeof text, "Up and Down step %s's %s: %s", number->op->name, number->arg->name, number->arg->help);
    draw_text(frame, below, text, COLOUR_FAINT);
}

static void draw_status(const screen *view, const canvas *frame) {
    static const char hint[] = "h shows the keys";
    const int y = view->height - BOTTOM_BAR_HEIGHT + PANEL_GAP, hint_x = view->width - MARGIN - text_width(hint);
    char input[MAX_LETTERS], run[MAX_LETTERS];
    describe_input(view->state, input, sizeof input);
    append_text(input, sizeof input, " at %.*f%%", view->eye.zoom < 0.1 ? 1 : 0, 100 * view->eye.zoom);
    describe_run(view->state, run, sizeof run);
    const int x = MARGIN + draw_text(frame, (box){MARGIN, y, hint_x / 2, 0}, input, COLOUR_FAINT) + 3 * LETTER_WIDTH;
    draw_text(frame, (box){x, y, hint_x - x - MARGIN, 0}, run, COLOUR_TEXT);
    draw_text(frame, (box){hint_x, y, text_width(hint), 0}, hint, COLOUR_FAINT);
}

/* The caption above `column` of the panel, and the pixel's values below it. */
static void draw_labels(const screen *view, const canvas *frame, const picture *which, box panel, box column) {
    draw_caption(frame, which, (box){column.x, panel.y - view->cells.above, column.width, view->cells.above});
    int x, y;
    if (!pointer_in_panel(view, &x, &y))
        return;
    char values[MAX_LETTERS];
    describe_pixel(which, &view->eye, panel, x, y, values, sizeof values);
    draw_text(frame, (box){column.x + MARGIN, panel.y + panel.height + 3, column.width - 2 * MARGIN, 0}, values,
              COLOUR_ACCENT);
}

/* A small cross in each panel, at the place that the pointer has in one. */
static void draw_twin_pointer(const screen *view, const canvas *frame, box panel) {
    int x, y;
    if (box_holds(panel, view->pointer_x, view->pointer_y) || !pointer_in_panel(view, &x, &y))
        return;
    canvas_fill(frame, box_overlap(panel, (box){panel.x + x - 5, panel.y + y, 11, 1}), COLOUR_ACCENT);
    canvas_fill(frame, box_overlap(panel, (box){panel.x + x, panel.y + y - 5, 1, 11}), COLOUR_ACCENT);
}

static pxf_status draw_panels(const screen *view, const canvas *frame, pxf_error *error) {
    comparison *pair = &view->state->pair;
    for (size_t i = 0; i < picture_count(pair); i++) {
        const box panel = panel_box(&view->cells, i);
        CHECK(draw_picture(frame, view->state, picture_at(pair, i), &view->eye, panel, panel, error));
        draw_labels(view, frame, picture_at(pair, i), panel, panel);
        draw_twin_pointer(view, frame, panel);
    }
    return PXF_OK;
}

static pxf_status draw_divided(const screen *view, const canvas *frame, pxf_error *error) {
    comparison *pair = &view->state->pair;
    const box panel = panel_box(&view->cells, 0);
    const int x = divider_x(view), half = (view->width + PANEL_GAP) / 2;
    CHECK(draw_picture(frame, view->state, &pair->input, &view->eye, panel, panel, error));
    CHECK(draw_picture(frame, view->state, &pair->result, &view->eye, panel, (box){x, 0, view->width, view->height},
                       error));
    canvas_fill(frame, (box){x - 1, panel.y, 2, panel.height}, COLOUR_ACCENT);
    canvas_fill(frame, box_overlap(panel, (box){x - 4, panel.y + panel.height / 2 - 20, 8, 40}), COLOUR_ACCENT);
    draw_labels(view, frame, &pair->input, panel, (box){.width = half - PANEL_GAP});
    draw_labels(view, frame, &pair->result, panel, (box){.x = half, .width = view->width - half});
    return PXF_OK;
}

/* Over the lower edge of the pictures, and above `bottom`. Returns its own top. */
static int draw_banner(const canvas *frame, int bottom, const char *text, colour paint) {
    const int width = frame->width - 2 * MARGIN, height = paragraph_height(text, width), top = bottom - height - MARGIN;
    canvas_fill(frame, (box){0, top, frame->width, bottom - top}, paint);
    draw_paragraph(frame, (box){MARGIN, top + MARGIN / 2, width, height}, text, COLOUR_TEXT);
    return top;
}

static void draw_keys(const canvas *frame) {
    const int keys_width = 13 * LETTER_WIDTH, width = 72 * LETTER_WIDTH, step = LINE_HEIGHT + 4, edge = 2 * MARGIN;
    const int height = (int)COUNT(key_help) * step;
    const int x = MAX((frame->width - width) / 2, edge), y = MAX((frame->height - height) / 2, edge);
    canvas_fill(frame, (box){x - edge, y - edge, width + 2 * edge, height + 2 * edge}, COLOUR_BAR);
    for (int i = 0; i < (int)COUNT(key_help); i++) {
        draw_text(frame, (box){x, y + i * step, keys_width, 0}, key_help[i].keys, COLOUR_ACCENT);
        draw_text(frame, (box){x + keys_width, y + i * step, width - keys_width, 0}, key_help[i].effect, COLOUR_TEXT);
    }
}

void screen_draw(screen *view, const canvas *frame) {
    session *state = view->state;
    canvas_fill(frame, canvas_box(frame), COLOUR_BACKGROUND);
    (view->divided ? draw_divided : draw_panels)(view, frame, &state->problem);
    draw_pipeline(view, frame);
    draw_status(view, frame);
    int bottom = view->height - BOTTOM_BAR_HEIGHT - CAPTION_HEIGHT;
    if (state->problem.status != PXF_OK)
        bottom = draw_banner(frame, bottom, state->problem.message, COLOUR_ERROR);
    if (*state->notice)
        draw_banner(frame, bottom, state->notice, COLOUR_NOTICE);
    if (view->shows_keys)
        draw_keys(frame);
}
