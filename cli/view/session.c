#include "session.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "rereading.h"

/* NULL unless the pipeline came from a file. */
static const char *pipeline_file(const session *state) {
    const char *operand = state->ready->given->operands[0];
    return *operand == '@' ? operand + 1 : NULL;
}

/* Makes the edited text the one to run, if it suits the image. */
static pxf_status accept_edit(session *state, pxf_error *error) {
    pxf_pipeline *pipeline;
    CHECK(engine_parse(&state->devices, state->edited.text, &pipeline, error));
    picture planned = without_pixels(&state->pair.input);
    pxf_status status =
        state->pair.input.image.data ? plan_shape(state->devices.cpu, pipeline, &planned, error) : PXF_OK;
    picture_free(&planned);
    if (status == PXF_OK)
        status = outline_copy(&state->edited, &state->accepted, error);
    pxf_pipeline_destroy(status == PXF_OK ? state->pipeline : pipeline);
    CHECK(status);
    state->pipeline = pipeline;
    state->needs_run = true;
    return PXF_OK;
}

static pxf_status edit_from(session *state, const outline *source, pxf_error *error) {
    CHECK(outline_copy(source, &state->edited, error));
    if (state->selected >= state->edited.number_count)
        state->selected = 0;
    return PXF_OK;
}

static pxf_status return_to_original(session *state, pxf_error *error) {
    CHECK(edit_from(state, &state->original, error));
    return accept_edit(state, error);
}

static pxf_status start_from(session *state, const pxf_pipeline *given, pxf_error *error) {
    CHECK(outline_read(given, &state->original, error));
    return return_to_original(state, error);
}

exit_status session_open(session *state, const setup *ready, const pxf_jobs *inputs) {
    *state = (session){.ready = ready, .inputs = inputs, .every_stage = ready->given->values[OPTION_STAGES]};
    pxf_error error;
    if (engine_open(&state->devices, ready->device, ready->threads, ready->file_options, &error) != PXF_OK)
        return report_device_error(ready, &error);
    if (pipeline_file(state))
        stat(pipeline_file(state), &state->file_version);
    return start_from(state, ready->pipeline, &error) == PXF_OK ? EXIT_DONE : report_error(&error, state->edited.text);
}

void session_close(session *state) {
    comparison_free(&state->pair);
    pxf_pipeline_destroy(state->pipeline);
    outline_free(&state->accepted);
    outline_free(&state->edited);
    outline_free(&state->original);
    engine_close(&state->devices);
}

/* Clears the messages, and gives the place for the next one. */
static pxf_error *begin_change(session *state) {
    state->problem.status = PXF_OK;
    *state->notice = '\0';
    return &state->problem;
}

static void display_results(session *state) {
    for (size_t i = 1; i < picture_count(&state->pair); i++)
        choose_display(picture_at(&state->pair, i), state->bands, state->rule, &state->pair.input);
}

void session_set_display(session *state, band_choice bands, range_rule rule) {
    state->bands = bands;
    state->rule = rule;
    choose_display(&state->pair.input, bands, rule, NULL);
    display_results(state);
}

static pxf_status run_accepted(session *state, comparison *pair, pxf_error *error) {
    return comparison_run(pair, &state->devices, state->pipeline, &state->accepted, state->every_stage, error);
}

static pxf_status load(session *state, comparison *pair, const char *path, int64_t volume, pxf_error *error) {
    rewind_input(path);
    CHECK(comparison_open(pair, path, volume, state->ready->file_options, state->pipeline, error));
    CHECK(comparison_read(pair, error));
    if (run_accepted(state, pair, error) == PXF_OK)
        return PXF_OK;
    const pxf_error cause = *error;
    *error->message = '\0';
    append_text(error->message, sizeof error->message, "%s: %s", path, cause.message);
    return error->status;
}

bool session_show(session *state, size_t input, int64_t volume) {
    comparison fresh = {0};
    pxf_error error;
    begin_change(state);
    state->tried_input = input;
    if (load(state, &fresh, pxf_jobs_at(state->inputs, input)->input, volume, &error) != PXF_OK) {
        state->problem = error;
        comparison_free(&fresh);
        return false;
    }
    comparison_free(&state->pair);
    state->pair = fresh;
    state->shown_input = input;
    state->needs_run = false;
    session_set_display(state, state->bands, state->rule);
    const char *warning = pxf_reader_get_info(fresh.reader)->warning;
    if (warning) {
        append_text(state->notice, sizeof state->notice, "warning: %s", warning);
        complain("warning: %s", warning);
    }
    /* A refused number goes with the message that explained it. */
    edit_from(state, &state->accepted, &state->problem);
    return true;
}

bool session_has_page(const session *state, int direction) {
    const comparison *pair = &state->pair;
    return direction > 0
               ? pair->input.slice + 1 < pair->input.volume.shape.batch || pair->volume + 1 < pair->volume_count
               : pair->input.slice > 0 || pair->volume > 0;
}

/* Going backwards, a volume is entered at its last slice. */
static bool enter(session *state, size_t input, int64_t volume, int direction) {
    if (!session_show(state, input, volume))
        return false;
    comparison_show_slice(&state->pair, direction > 0 ? 0 : state->pair.input.volume.shape.batch - 1);
    return true;
}

bool session_turn_page(session *state, int direction) {
    const int64_t slice = state->pair.input.slice + direction;
    if (slice < 0 || slice >= state->pair.input.volume.shape.batch)
        return enter(state, state->shown_input, state->pair.volume + direction, direction);
    comparison_show_slice(&state->pair, slice);
    return true;
}

void session_move(session *state, int direction) {
    const size_t count = state->inputs->count;
    const int64_t depth = state->pair.input.volume.shape.batch, slice = state->pair.input.slice + direction;
    const bool is_alone = count == 1 && (state->pair.volume_count == 1 || !can_read_again(session_path(state)));
    /* A page that fails must not bar the way, so the move after any failure is to another file. */
    const bool within = session_has_page(state, direction) && state->tried_input == state->shown_input &&
                        (count == 1 || state->problem.status == PXF_OK);
    if (is_alone && depth == 1)
        snprintf(state->notice, sizeof state->notice, "there is no other input");
    else if (is_alone)
        comparison_show_slice(&state->pair, (slice + depth) % depth);
    else if (within)
        session_turn_page(state, direction);
    else
        enter(state, (state->tried_input + (direction > 0 ? 1 : count - 1)) % count, direction > 0 ? 0 : -1, direction);
}

void session_step(session *state, int direction, step_size size) {
    if (state->selected >= state->edited.number_count)
        return;
    pxf_error *error = begin_change(state);
    if (outline_step(&state->edited, state->selected, direction, size, error) == PXF_OK)
        accept_edit(state, error);
}

void session_reset(session *state) {
    return_to_original(state, begin_change(state));
}

static bool same_version(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* An editor empties a file before it fills it, and the empty pipeline is a good one. */
static bool is_being_written(const struct stat *file) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return fabs((double)(now.tv_sec - file->st_ctim.tv_sec) + (double)(now.tv_nsec - file->st_ctim.tv_nsec) / 1e9) <
           0.05;
}

/* A new pipeline may take as volumes what the last took as pages, or the reverse. The input is then read anew. */
static void regroup_pages(session *state, const pxf_pipeline *pipeline) {
    const char *path = session_path(state);
    if (pxf_reader_get_info(state->pair.reader)->pages == 1 || !can_read_again(path))
        return;
    comparison other = {0};
    pxf_error error;
    rewind_input(path);
    if (comparison_open(&other, path, 0, state->ready->file_options, pipeline, &error) == PXF_OK &&
        !other.input.meaning.of_samples.depth != !state->pair.input.meaning.of_samples.depth &&
        comparison_read(&other, &error) == PXF_OK) {
        const comparison old = state->pair;
        other.result = old.result;
        other.report = old.report;
        state->pair = other;
        other = old;
        other.result = (picture){0};
        choose_display(&state->pair.input, state->bands, state->rule, NULL);
    }
    comparison_free(&other);
}

bool session_follow_file(session *state) {
    const char *path = pipeline_file(state);
    struct stat now = {0};
    /* A file that is gone is a version too, and gets its error. A pipe has been read to its end. */
    if (!path || (stat(path, &now) == 0 && !S_ISREG(now.st_mode)) || same_version(&now, &state->file_version) ||
        is_being_written(&now))
        return false;
    state->file_version = now;
    pxf_error *error = begin_change(state);
    const arguments *given = state->ready->given;
    pxf_pipeline *loaded;
    if (pxf_pipeline_load(path, state->ready->file_options, &loaded, error) == PXF_OK &&
        pxf_jobs_set_parameters(loaded, given->settings, given->setting_count, true, error) == PXF_OK) {
        regroup_pages(state, loaded);
        start_from(state, loaded, error);
    }
    pxf_pipeline_destroy(loaded);
    return true;
}

void session_catch_up(session *state) {
    if (!state->needs_run)
        return;
    state->needs_run = false;
    pxf_error error;
    if (run_accepted(state, &state->pair, &error) != PXF_OK)
        state->problem = error;
    display_results(state);
}
