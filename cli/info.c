/* pixfuse info: what the headers of files say. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "json.h"
#include "setup.h"

static void print_text(const char *path, const pxf_file_info *info) {
    printf("%s: %s, ", path, info->format);
    print_shape(&info->shape);
    if (info->pages > 1)
        printf(", the first of %" PRId64 " pages", info->pages);
    if (info->dpi_x > 0 && info->dpi_x == info->dpi_y)
        printf(", %.4g dpi", info->dpi_x);
    else if (info->dpi_x > 0)
        printf(", %.4gx%.4g dpi", info->dpi_x, info->dpi_y);
    if (info->icc)
        printf(", ICC profile of %zu bytes", info->icc_bytes);
    if (info->orientation != 1)
        printf(", turned upright from EXIF orientation %d", info->orientation);
    putchar('\n');
}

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
static void print_json(const char *path, const pxf_reader *reader, const pxf_error *error) {
    json out = {0};
    json_open(&out, NULL, '{');
    json_string(&out, "input", path);
    json_bool(&out, "ok", reader);
    json_string(&out, "error", reader ? NULL : error->message);
    if (reader)
        pxf_reader_describe(reader, print_json_property, &out, NULL);
    json_close(&out, '}');
}

static exit_status describe_files(const arguments *given) {
    pxf_file_options *options;
    pxf_error error;
    if (pxf_file_options_create(&options, &error) != PXF_OK)
        return report_error(&error, NULL);
    /* Nothing is decoded, and the size of a file that is over the limit is just what one wants to know. */
    pxf_file_options_set_max_pixels(options, INT64_MAX, NULL);
    exit_status status = EXIT_DONE;
    for (int i = 0; i < given->operand_count; i++) {
        const char *path = given->operands[i];
        pxf_reader *reader;
        if (pxf_reader_open(path, options, &reader, &error) != PXF_OK)
            status = report_error(&error, NULL);
        if (given->values[OPTION_JSON])
            print_json(path, reader, &error);
        else if (reader)
            print_text(path, pxf_reader_get_info(reader));
        pxf_reader_close(reader);
    }
    pxf_file_options_destroy(options);
    return status;
}

const command info_command = {
    .name = "info",
    .operands = " FILE...",
    .summary = "show the format, size, channels and type of image files",
    .details = "Shows each file as a pipeline would get it. Only headers are read, so damage further on goes unseen.",
    .options = TAKES(JSON),
    .least_operands = 1,
    .most_operands = INT_MAX,
    .run = describe_files};
