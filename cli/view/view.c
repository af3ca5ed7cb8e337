/* pixfuse view: an input beside its result, in a window, a file or the terminal. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../paths.h"
#include "outlets.h"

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
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    puts("'");
}

static exit_status report_problem(const session *state) {
    return report_error(&state->problem, state->accepted.text);
}

static exit_status save_sheet(session *state, const job *file) {
    int folders_made = 0;
    exit_status status = EXIT_FAILED;
    if (state->inputs->names_by_input && !make_parent_folders(file->output, &folders_made))
        complain("%s: cannot make its folder: %s", file->output, strerror(errno));
    else
        status = write_sheet(state, file->output, &state->problem) == PXF_OK ? EXIT_DONE : report_problem(state);
    if (status != EXIT_DONE)
        remove_parent_folders(file->output, folders_made);
    return status;
}

/* A sheet for each input that has an output, and the terminal for the others. */
static exit_status draw_each(session *state) {
    const job_list *list = state->inputs;
    size_t done = 0, unfit = 0;
    for (size_t i = 0; i < list->count; i++) {
        exit_status status;
        if (!session_show(state, i, 0))
            status = report_problem(state);
        else if (list->jobs[i].output)
            status = save_sheet(state, &list->jobs[i]);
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

/* `run` may replace a file by its result, but nobody means to replace one by a sheet. */
static exit_status protect_inputs(const job_list *list) {
    for (const job *file = list->jobs; file < list->jobs + list->count; file++) {
        struct stat input, output;
        if (stat(file->input, &input) == 0 && stat(file->output, &output) == 0 && S_ISREG(input.st_mode) &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return usage_error("the sheet would overwrite the input %s", file->input);
    }
    return EXIT_DONE;
}

static exit_status find_files(const setup *ready, job_list *list) {
    const arguments *given = ready->given;
    if (given->values[OPTION_OUTPUT]) {
        TRY(plan_jobs(ready, list));
        return protect_inputs(list);
    }
    if (given->values[OPTION_FORMAT])
        return usage_error("--format is the sheet's, and needs -o");
    return list_inputs(given, list);
}

static exit_status view_files(const setup *ready, const job_list *list) {
    const bool windowed = !ready->given->values[OPTION_OUTPUT] && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"));
    session state;
    exit_status status = session_open(&state, ready, list);
    if (status == EXIT_DONE)
        status = windowed ? open_in_window(&state) : draw_each(&state);
    session_close(&state);
    return status;
}

static exit_status view(const setup *ready) {
    job_list list = {0};
    exit_status status = find_files(ready, &list);
    if (status == EXIT_DONE)
        status = list.count ? view_files(ready, &list) : EXIT_FAILED;
    free_jobs(&list);
    return status;
}

static exit_status start_view(const arguments *given) {
    return with_setup(given, view);
}

const command view_command = {
    .name = "view",
    .operands = " PIPELINE INPUT...",
    .summary = "show an input beside its result, and tune the pipeline's numbers by eye",
    .details =
        "Opens a window with INPUT and its result. The arrow keys pick a number in PIPELINE and step it, h shows\n"
        "the other keys, and q leaves and prints the pipeline. With @FILE, the view follows edits to the file.\n"
        "With -o the comparison is written as a picture, and without a display it is drawn in the terminal.",
    .options =
        TAKES(OUTPUT) | TAKES(FORMAT) | TAKES(RAW) | TAKES(STAGES) | TAKES(DEVICE) | TAKES(THREADS) | TAKES(MAX_PIXELS),
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = start_view};
