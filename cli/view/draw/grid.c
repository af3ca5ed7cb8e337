#include "grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "../../../src/core/printable.h"

camera camera_for_all(const grid *cells, extent bounds) {
    return (camera){bounds.x + bounds.width / 2, bounds.y + bounds.height / 2,
                    fmin(cells->width / bounds.width, cells->height / bounds.height)};
}

void arrange_grid(grid *cells, size_t count, extent bounds) {
    grid trial = *cells;
    double best = 0;
    for (trial.columns = (int)count; trial.columns > 0; trial.columns--) {
        trial.rows = ((int)count + trial.columns - 1) / trial.columns;
        trial.width = MAX((trial.area.width + trial.gap) / trial.columns - trial.gap, 1);
        trial.height = MAX(trial.area.height / trial.rows - trial.above - trial.below, 1);
        /* Side by side is easier to compare, so another row has to gain something. */
        const double zoom = camera_for_all(&trial, bounds).zoom;
        if (zoom > best * 1.1 || (trial.rows == cells->rows && zoom >= best)) {
            best = zoom;
            *cells = trial;
        }
    }
}

box panel_box(const grid *cells, size_t index) {
    const int column = (int)index % cells->columns, row = (int)index / cells->columns;
    return (box){cells->area.x + column * (cells->width + cells->gap),
                 cells->area.y + row * (cells->above + cells->height + cells->below) + cells->above, cells->width,
                 cells->height};
}

pxf_status draw_picture(const canvas *frame, const session *state, picture *which, const camera *eye, box panel,
                        box area, pxf_error *error) {
    CHECK(draw_layer(which, state->devices.cpu, eye, panel.width, panel.height, error));
    canvas_copy(frame, area, &which->layer, panel.x, panel.y);
    return PXF_OK;
}

void draw_caption(const canvas *frame, const picture *which, box area) {
    char details[MAX_LETTERS];
    describe_picture(which, details, sizeof details);
    canvas_fill(frame, area, COLOUR_BAR);
    box line = {area.x + MARGIN, area.y + 2, area.width - 2 * MARGIN, LINE_HEIGHT};
    const int used = draw_text(frame, line, which->title, COLOUR_TEXT) + 2 * LETTER_WIDTH;
    if (area.height >= CAPTION_HEIGHT + LINE_HEIGHT)
        line.y += LINE_HEIGHT;
    else
        line = (box){line.x + used, line.y, line.width - used, line.height};
    draw_text(frame, line, details, COLOUR_FAINT);
}

void describe_input(const session *state, char *text, size_t size) {
    const char *path = session_path(state);
    pxf_copy_printable(text, size, is_standard_stream(path) ? "standard input" : base_name(path));
    if (state->inputs->count > 1)
        append_text(text, size, " (%zu of %zu)", state->shown_input + 1, state->inputs->count);
    /* Pages are numbered as --pages does, from 0. */
    const int64_t pages = pxf_reader_get_info(state->pair.reader)->pages;
    if (pages > 1)
        append_text(text, size, ", page %" PRId64 " of 0-%" PRId64, comparison_page(&state->pair), pages - 1);
}

void describe_run(const session *state, char *text, size_t size) {
    const run_report *report = &state->pair.report;
    snprintf(text, size, "%s%s%.*f ms on %s (%s)", report->values, *report->values ? ", " : "", report->ms < 1 ? 2 : 1,
             report->ms, report->device->name, report->device->model);
}
