/* The comparison in a terminal: a character is two pixels, the upper half block in one colour on another. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "../../src/core/printable.h"
#include "draw/grid.h"
#include "outputs.h"

enum {
    CAPTION_LINES = 2,
    OTHER_LINES = 3, /* the pipeline, the facts and the shell's prompt */
    MAX_CELLS = 2000
};

static int terminal_side(const char *variable, int measured, int usual) {
    const char *text = getenv(variable), *end;
    int64_t side;
    if (text && (end = scan_count(text, MAX_CELLS, &side)) && !*end)
        return (int)side;
    return measured ? MIN(measured, MAX_CELLS) : usual;
}

/* Fills `width` characters. */
static void print_cell(const char *text, int width) {
    char printable[MAX_LETTERS];
    pxf_copy_printable(printable, sizeof printable, text);
    const size_t bytes = count_bytes(printable, width);
    printf("%.*s%*s", (int)bytes, printable, MAX(width - count_letters(printable, bytes), 0), "");
}

static void print_colour(int ground, colour paint) {
    printf("\033[%d;2;%u;%u;%um", ground, paint >> 16, paint >> 8 & 255, paint & 255);
}

static void print_line(const canvas *frame, int y) {
    const colour *upper = frame->pixels + (ptrdiff_t)y * frame->width, *lower = upper + frame->width;
    for (int x = 0; x < frame->width; x++) {
        if (x == 0 || upper[x] != upper[x - 1])
            print_colour(38, upper[x]);
        if (x == 0 || lower[x] != lower[x - 1])
            print_colour(48, lower[x]);
        fputs("\xE2\x96\x80", stdout);
    }
    puts("\033[0m");
}

static void print_captions(comparison *pair, const grid *cells, size_t first, size_t end) {
    for (int line = 0; line < CAPTION_LINES; line++)
        for (size_t i = first; i < end; i++) {
            char details[MAX_LETTERS];
            describe_picture(picture_at(pair, i), details, sizeof details);
            print_cell(line ? details : picture_at(pair, i)->title, cells->width);
            putchar(i + 1 < end ? ' ' : '\n');
        }
}

static pxf_status print_row(canvas *strip, session *state, const grid *cells, const camera *eye, size_t first,
                            pxf_error *error) {
    const size_t end = MIN(first + (size_t)cells->columns, picture_count(&state->pair));
    CHECK(canvas_resize(strip, (int)(end - first) * (cells->width + cells->gap) - cells->gap, cells->height, error));
    canvas_fill(strip, canvas_box(strip), COLOUR_BACKGROUND);
    for (size_t i = first; i < end; i++) {
        const box panel = {panel_box(cells, i).x, 0, cells->width, cells->height};
        CHECK(draw_picture(strip, state, picture_at(&state->pair, i), eye, panel, panel, error));
    }
    print_captions(&state->pair, cells, first, end);
    for (int y = 0; y < strip->height; y += 2)
        print_line(strip, y);
    return PXF_OK;
}

pxf_status draw_in_terminal(session *state, pxf_error *error) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const size_t count = picture_count(&state->pair);
    const extent bounds = comparison_bounds(&state->pair);
    /* Stages scroll, a screenful for every four, rather than shrink to nothing. */
    const int lines = (terminal_side("LINES", size.ws_row, 24) - OTHER_LINES) * (int)((count + 3) / 4);
    grid cells = {
        .area = {0, 0, terminal_side("COLUMNS", size.ws_col, 80), 2 * lines}, .above = 2 * CAPTION_LINES, .gap = 1};
    arrange_grid(&cells, count, bounds);
    cells.height = MAX(cells.height / 2 * 2, 2);
    const camera eye = camera_for_all(&cells, bounds);
    cells.height = MIN(cells.height, 2 * (int)ceil(bounds.height * eye.zoom / 2));

    canvas strip = {0};
    pxf_status status = PXF_OK;
    for (size_t first = 0; status == PXF_OK && first < count; first += (size_t)cells.columns)
        status = print_row(&strip, state, &cells, &eye, first, error);
    canvas_free(&strip);
    CHECK(status);
    char facts[MAX_LETTERS], run[MAX_LETTERS];
    describe_input(state, facts, sizeof facts);
    describe_run(state, run, sizeof run);
    append_text(facts, sizeof facts, ", %s", run);
    print_escaped(stdout, facts);
    putchar('\n');
    print_escaped(stdout, state->accepted.text);
    putchar('\n');
    return PXF_OK;
}
