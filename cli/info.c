/* pixfuse info: what the headers of files say. */
#include <stdlib.h>

#include "json.h"
#include "setup.h"
#include "summary.h"

static void print_json_value(json *out, const char *key, const pxf_file_property *property, int64_t index) {
    if (property->kind == PXF_PROPERTY_TEXT)
        json_string(out, key, property->texts[index]);
    else if (property->kind == PXF_PROPERTY_BOOL)
        json_bool(out, key, property->numbers[index] != 0);
    else
        json_sample(out, key, property->numbers[index]);
}

static void print_json_property(void *context, const pxf_file_property *property) {
    json *out = context;
    if (property->is_list) {
        json_open(out, property->name, '[');
        for (int64_t i = 0; i < property->count; i++)
            print_json_value(out, NULL, property, i);
        json_close(out, ']');
    } else if (property->count) {
        print_json_value(out, property->name, property, 0);
    } else {
        json_null(out, property->name);
    }
}

/* `reader` is NULL if the file failed. */
static void print_json(const arguments *given, const char *path, const pxf_reader *reader, const pxf_error *error) {
    json out = {0};
    json_open(&out, NULL, '{');
    json_string(&out, "input", path);
    json_bool(&out, "ok", reader);
    json_string(&out, "error", reader ? NULL : error->message);
    if (reader && given->values[OPTION_PAGES])
        json_integer(&out, "page", meaning_of(reader)->page);
    if (reader)
        pxf_reader_describe(reader, print_json_property, &out, NULL);
    json_close(&out, '}');
}

/* Without --pages, only the first. */
static pxf_status describe_pages(const arguments *given, const char *path, pxf_reader *reader,
                                 const pxf_file_options *options, pxf_error *error) {
    int64_t *pages = NULL, count = 1;
    pxf_status status = given->values[OPTION_PAGES] ? pick_pages(path, reader, options, &pages, &count, error) : PXF_OK;
    for (int64_t i = 0; status == PXF_OK && i < count; i++) {
        status = pxf_reader_start_page(reader, pages ? pages[i] : 0, error);
        if (status == PXF_OK && given->values[OPTION_JSON])
            print_json(given, path, reader, NULL);
        else if (status == PXF_OK)
            print_summary(path, reader, pages != NULL);
    }
    free(pages);
    return status;
}

static exit_status describe_file(const arguments *given, const char *path, const pxf_file_options *options) {
    pxf_reader *reader;
    pxf_error error;
    const bool failed =
        pxf_reader_open(path, options, &reader, &error) || describe_pages(given, path, reader, options, &error);
    if (!failed && pxf_reader_get_info(reader)->warning)
        complain("warning: %s", pxf_reader_get_info(reader)->warning);
    pxf_reader_close(reader);
    if (failed && given->values[OPTION_JSON])
        print_json(given, path, NULL, &error);
    return failed ? report_error(&error, NULL) : EXIT_DONE;
}

exit_status info_command(const setup *ready) {
    /* Nothing is decoded, and the size of a file that is over the limit is just what one wants to know. */
    pxf_file_options_set_max_pixels(ready->file_options, INT64_MAX, NULL);
    exit_status status = EXIT_DONE;
    for (int i = 0; i < ready->given->operand_count; i++) {
        const exit_status outcome = describe_file(ready->given, ready->given->operands[i], ready->file_options);
        if (outcome != EXIT_DONE)
            status = outcome;
    }
    return status;
}
