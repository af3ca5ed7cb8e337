/* Saving the result that is on show. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "rereading.h"
#include "session.h"

static void note_measurement(void *context, const pxf_file_property *property) {
    if (strcmp(property->name, "measurement") == 0)
        *(bool *)context = property->numbers[0] != 0;
}

/* A format that loses nothing. */
static const char *extension_for(const comparison *pair) {
    const pxf_shape *shape = &pair->result.image.shape;
    bool is_measurement = false;
    pxf_reader_describe(pair->reader, note_measurement, &is_measurement, NULL);
    const bool wide_palette = pair->result.meaning.of_samples.palette && shape->type != PXF_U8;
    const bool plain = (colour_count(shape) == 1 || colour_count(shape) == 3) && pair->volume_count == 1 &&
                       pair->result.volume.shape.batch == 1 && !marks_missing(&pair->result) &&
                       (!shape->has_alpha || shape->alpha == shape->channels - 1) && !is_measurement && !wide_palette;
    if (plain && (shape->type == PXF_U8 || shape->type == PXF_U16))
        return "png";
    return plain && shape->type == PXF_F32 && !shape->has_alpha && pxf_file_format_check("tiff", NULL) != PXF_OK
               ? "pfm"
               : "tif";
}

static void find_free_name(const char *input, const char *extension, char *name, size_t size) {
    static const char ome[] = ".ome";
    const char *base = is_standard_stream(input) ? "result" : base_name(input);
    const int room = NAME_MAX - 20, ome_length = (int)strlen(ome);
    int length = (int)(extension_dot(base) - base);
    if (length > ome_length && strncasecmp(base + length - ome_length, ome, strlen(ome)) == 0 &&
        strcmp(extension, "tif") == 0) {
        length -= ome_length;
        extension = "ome.tif";
    }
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
    if (!can_read_again(input)) {
        pxf_meaning one_page = state->pair.result.meaning.of_samples;
        one_page.axis_count = 0;
        one_page.page = one_page.depth = 0;
        one_page.slice_pages = NULL;
        return pxf_file_write_with(name, &state->pair.result.image, &one_page, NULL, ready->file_options, error);
    }
    rewind_input(input);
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
