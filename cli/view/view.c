/* pixfuse view: an input beside its result, in a window, a file or the terminal. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../src/core/printable.h"
#include "outputs.h"
#include "rereading.h"

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* For pasting, a terminal gets it quoted. Anything else gets it bare, for "$(pixfuse view ...)". */
static void print_pipeline(const char *text) {
    if (!isatty(STDOUT_FILENO)) {
        puts(text);
        return;
    }
    putchar('\'');
    while (*text) {
        const pxf_printed piece = pxf_take_printable(&text);
        if (piece.is_escape)
            printf("'$'%s''", piece.chars);
        else
            fputs(*piece.chars == '\'' ? "'\\''" : piece.chars, stdout);
    }
    puts("'");
}

static exit_status report_problem(const session *state) {
    return report_error(&state->problem, state->accepted.text);
}

static pxf_status write_sheet_of_page(session *state, const char *pattern, pxf_error *error) {
    char *path;
    CHECK(pxf_file_page_path(pattern, comparison_page(&state->pair), &path, error));
    const pxf_status status = write_sheet(state, path, error);
    free(path);
    return status;
}

/* Of the page on show, and where pages are split of those after it too. */
static bool write_sheets(session *state, const pxf_job *file) {
    if (!state->inputs->splits_pages)
        return write_sheet(state, file->output, &state->problem) == PXF_OK;
    while (write_sheet_of_page(state, file->output, &state->problem) == PXF_OK) {
        if (!session_has_page(state, 1))
            return true;
        if (!session_turn_page(state, 1))
            break;
    }
    return false;
}

static exit_status save_sheets(session *state, pxf_jobs *list, size_t index) {
    if (pxf_jobs_make_folders(list, index, &state->problem) == PXF_OK && write_sheets(state, pxf_jobs_at(list, index)))
        return EXIT_DONE;
    pxf_jobs_remove_folders(list, index);
    return report_problem(state);
}

/* A sheet for each input that has an output, and the terminal for the others. */
static exit_status draw_each(session *state, pxf_jobs *list) {
    size_t done = 0, unfit = 0;
    for (size_t i = 0; i < list->count; i++) {
        exit_status status;
        if (!session_show(state, i, 0))
            status = report_problem(state);
        else if (pxf_jobs_at(list, i)->output)
            status = save_sheets(state, list, i);
        else
            status = draw_in_terminal(state, &state->problem) == PXF_OK ? EXIT_DONE : report_problem(state);
        done += status == EXIT_DONE;
        unfit += status == EXIT_USAGE;
    }
    if (unfit == list->count)
        return EXIT_USAGE;
    return done < list->count || list->folder_failed ? EXIT_FAILED : EXIT_DONE;
}

static exit_status show_first_good_input(session *state) {
    exit_status status = EXIT_USAGE;
    for (size_t i = 0; i < state->inputs->count; i++) {
        if (session_show(state, i, 0))
            return EXIT_DONE;
        if (report_problem(state) == EXIT_FAILED)
            status = EXIT_FAILED;
    }
    return status;
}

static exit_status open_in_window(session *state) {
    TRY(show_first_good_input(state));
    pxf_error error;
    if (show_window(state, &error) == PXF_OK) {
        print_pipeline(state->accepted.text);
        return EXIT_DONE;
    }
    print_error(&error, NULL);
    complain("-o sheet.png writes the comparison as a picture, which needs no window");
    if (!isatty(STDOUT_FILENO))
        return EXIT_FAILED;
    return draw_in_terminal(state, &error) == PXF_OK ? EXIT_DONE : report_error(&error, NULL);
}

static exit_status view_files(const setup *ready, pxf_jobs *list) {
    const bool windowed = !ready->given->values[OPTION_OUTPUT] && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"));
    if (windowed || list->splits_pages)
        TRY(copy_standard_input(list));
    session state;
    exit_status status = session_open(&state, ready, list);
    if (status == EXIT_DONE)
        status = windowed ? open_in_window(&state) : draw_each(&state, list);
    session_close(&state);
    return status;
}

exit_status view_command(const setup *ready) {
    if (ready->given->values[OPTION_FORMAT] && !ready->given->values[OPTION_OUTPUT])
        return usage_error("--format is the sheet's, and needs -o");
    pxf_jobs *list;
    exit_status status = list_jobs(ready, &list);
    if (status == EXIT_DONE)
        status = list->count ? view_files(ready, list) : EXIT_FAILED;
    pxf_jobs_destroy(list);
    return status;
}
