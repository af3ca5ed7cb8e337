/* Saving the result that is on show. */
#include <limits.h>
#include <stdio.h>

#include "../paths.h"
#include "session.h"

/* A format that loses nothing. */
static const char *extension_for(const comparison *pair) {
    const pxf_shape *shape = &pair->result.image.shape;
    const bool plain = (colour_count(shape) == 1 || colour_count(shape) == 3) && pair->pages == 1 &&
                       (!shape->has_alpha || shape->alpha == shape->channels - 1);
    if (plain && shape->type != PXF_F32)
        return "png";
    return plain && !shape->has_alpha && pxf_file_format_check("tiff", NULL) != PXF_OK ? "pfm" : "tif";
}

static void find_free_name(const char *input, const char *extension, char *name, size_t size) {
    const char *base = is_standard_stream(input) ? "result" : base_name(input);
    const int length = (int)(extension_dot(base) - base), room = NAME_MAX - 16;
    struct stat about;
    int number = 0;
    do
        snprintf(name, size, "%.*s-%d.%s", length < room ? length : room, base, ++number, extension);
    while (lstat(name, &about) == 0);
}

/* Going from file to file again keeps the metadata and the other pages. A pipe cannot be read twice. */
static pxf_status write_result(const session *state, const char *name, pxf_error *error) {
    const setup *ready = state->ready;
    const char *input = session_path(state);
    struct stat about;
    if (is_standard_stream(input) || stat(input, &about) != 0 || !S_ISREG(about.st_mode))
        return pxf_file_write(name, &state->pair.result.image, NULL, ready->file_options, error);
    pxf_runner *runner;
    CHECK(pxf_runner_create(state->pipeline, state->pair.report.device->name, ready->threads, &runner, error));
    const pxf_status status = pxf_runner_process(runner, input, name, ready->file_options, error);
    pxf_runner_destroy(runner);
    return status;
}

void session_save(session *state) {
    char name[NAME_MAX + 1];
    session_catch_up(state);
    find_free_name(session_path(state), extension_for(&state->pair), name, sizeof name);
    *state->notice = '\0';
    if (write_result(state, name, &state->problem) != PXF_OK)
        return;
    snprintf(state->notice, sizeof state->notice, "saved %s", name);
    complain("saved %s: %s", name, state->accepted.text);
}
