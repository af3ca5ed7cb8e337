/* The comparison as an image file. */
#include <math.h>
#include <sys/param.h>

#include "draw/grid.h"
#include "outputs.h"

enum {
    MIN_PANEL_WIDTH = 440, /* for the caption */
    SMALL_SIDE = 400,
    MAX_WIDTH = 3200,
    MAX_HEIGHT = 2000,
    MAX_PIPELINE_LINES = 8
};

/* Pixel for pixel where that fits, and small images enlarged by a whole factor. */
static camera lay_out(grid *cells, size_t count, extent bounds) {
    arrange_grid(cells, count, bounds);
    camera eye = camera_for_all(cells, bounds);
    eye.zoom = fmin(eye.zoom, fmax(floor(SMALL_SIDE / fmax(bounds.width, bounds.height)), 1));
    cells->width = MAX((int)round(bounds.width * eye.zoom), MIN(cells->width, MIN_PANEL_WIDTH));
    cells->height = MAX((int)round(bounds.height * eye.zoom), 1);
    cells->area.width = cells->columns * (cells->width + cells->gap) - cells->gap;
    cells->area.height = cells->rows * (cells->above + cells->height);
    return eye;
}

static pxf_status compose(canvas *sheet, session *state, pxf_error *error) {
    comparison *pair = &state->pair;
    grid cells = {.area = {0, 0, MAX_WIDTH, MAX_HEIGHT}, .above = CAPTION_HEIGHT + LINE_HEIGHT, .gap = PANEL_GAP};
    const camera eye = lay_out(&cells, picture_count(pair), comparison_bounds(pair));
    box title = {MARGIN, MARGIN, cells.area.width - 2 * MARGIN, 0};
    title.height = MIN(paragraph_height(state->accepted.text, title.width), MAX_PIPELINE_LINES * LINE_HEIGHT);
    char facts[MAX_LETTERS], run[MAX_LETTERS];
    describe_input(state, facts, sizeof facts);
    describe_run(state, run, sizeof run);
    append_text(facts, sizeof facts, " at %.3g%%, %s", 100 * eye.zoom, run);
    const box subtitle = {MARGIN, title.y + title.height, title.width, paragraph_height(facts, title.width)};
    cells.area.y = subtitle.y + subtitle.height + MARGIN;

    CHECK(canvas_resize(sheet, cells.area.width, cells.area.y + cells.area.height, error));
    canvas_fill(sheet, canvas_box(sheet), COLOUR_BACKGROUND);
    draw_paragraph(sheet, title, state->accepted.text, COLOUR_ACCENT);
    draw_paragraph(sheet, subtitle, facts, COLOUR_FAINT);
    for (size_t i = 0; i < picture_count(pair); i++) {
        const box panel = panel_box(&cells, i);
        draw_caption(sheet, picture_at(pair, i), (box){panel.x, panel.y - cells.above, panel.width, cells.above});
        CHECK(draw_picture(sheet, state, picture_at(pair, i), &eye, panel, panel, error));
    }
    return PXF_OK;
}

pxf_status write_sheet(session *state, const char *path, pxf_error *error) {
    canvas sheet = {0};
    pxf_status status = compose(&sheet, state, error);
    const pxf_image image = canvas_image(&sheet);
    if (status == PXF_OK)
        status = pxf_file_write(path, &image, NULL, state->ready->file_options, error);
    canvas_free(&sheet);
    return status;
}
