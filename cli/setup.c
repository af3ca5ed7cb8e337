#include "setup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEFAULT_SIDE = 4096,
    MAX_SIDE = 1 << 30,
    MAX_CHANNELS = 64,
    MAX_THREADS = 65536
};

/* The text that a failed pxf_pipeline_load points into, or NULL. A pipe cannot be read a second time. */
static char *read_again(const char *path) {
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

static exit_status load_pipeline(const char *operand, const pxf_file_options *options, pxf_pipeline **pipeline) {
    pxf_error error;
    if (operand[0] != '@')
        return pxf_pipeline_parse_with(operand, options, NULL, NULL, 0, pipeline, &error) == PXF_OK
                   ? EXIT_DONE
                   : report_error(&error, operand);
    if (pxf_pipeline_load(operand + 1, options, pipeline, &error) == PXF_OK)
        return EXIT_DONE;
    char *text = error.length ? read_again(operand + 1) : NULL;
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const size_t mark = sizeof byte_order_mark - 1;
    const exit_status status = report_error(&error, text && !strncmp(text, byte_order_mark, mark) ? text + mark : text);
    free(text);
    return status;
}

static exit_status make_file_options(const arguments *given, int64_t memory, pxf_file_options **options) {
    int64_t max_pixels = 0, quality = 0;
    TRY(option_count(given, OPTION_MAX_PIXELS, INT64_MAX, &max_pixels));
    TRY(option_count(given, OPTION_QUALITY, 100, &quality));
    const char *format = given->values[OPTION_FORMAT], *compression = given->values[OPTION_COMPRESSION];
    const char *keep = given->values[OPTION_KEEP], *pages = given->values[OPTION_PAGES];
    pxf_error error;
    if (pxf_file_options_create(options, &error) ||
        (max_pixels && pxf_file_options_set_max_pixels(*options, max_pixels, &error)) ||
        pxf_file_options_set_memory(*options, memory, &error) ||
        (quality && pxf_file_options_set_quality(*options, (int32_t)quality, &error)) ||
        (compression && pxf_file_options_set_compression(*options, compression, &error)) ||
        pxf_file_options_set_strip(*options, given->values[OPTION_STRIP], &error) ||
        pxf_file_options_set_raw(*options, given->values[OPTION_RAW], &error) ||
        pxf_file_options_set_srgb(*options, given->values[OPTION_SRGB], &error) ||
        pxf_file_options_set_tolerant(*options, given->values[OPTION_TOLERANT], &error) ||
        pxf_file_options_set_predictor(*options, given->values[OPTION_PREDICTOR], &error) ||
        pxf_file_options_set_tiled(*options, given->values[OPTION_TILED], &error) ||
        pxf_file_options_set_cog(*options, given->values[OPTION_COG], &error) ||
        pxf_file_options_set_masks(*options, true, &error) ||
        (keep && pxf_file_options_set_keep(*options, keep, &error)) ||
        pxf_file_options_set_axes(*options, given->values[OPTION_AXES], &error) ||
        (pages && pxf_file_options_set_pages(*options, pages, &error)) ||
        (format && pxf_file_options_set_format(*options, format, &error)))
        return report_error(&error, NULL);
    return EXIT_DONE;
}

static bool has_parameter(const pxf_pipeline *pipeline, const char *setting) {
    const size_t length = strcspn(setting, "=");
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++)
        if (strlen(parameter->name) == length && strncmp(parameter->name, setting, length) == 0)
            return true;
    return false;
}

/* A setting may be for either pipeline, or for both. */
static exit_status set_parameters(const setup *ready) {
    const arguments *given = ready->given;
    const char *own[MOST_SETTINGS];
    size_t count = 0;
    for (size_t i = 0; i < given->setting_count; i++)
        if (has_parameter(ready->pipeline, given->settings[i]) || !has_parameter(ready->intensity, given->settings[i]))
            own[count++] = given->settings[i];
    pxf_error error;
    if (pxf_jobs_set_parameters(ready->pipeline, own, count, false, &error) ||
        (ready->intensity &&
         pxf_jobs_set_parameters(ready->intensity, given->settings, given->setting_count, true, &error)))
        return report_error(&error, NULL);
    return EXIT_DONE;
}

static exit_status fill_setup(setup *ready) {
    const arguments *given = ready->given;
    const char *from_environment = getenv("PIXFUSE_DEVICE");
    ready->device = given->values[OPTION_DEVICE];
    if (!ready->device)
        ready->device = from_environment && *from_environment ? from_environment : "auto";
    int64_t threads = 0;
    TRY(option_count(given, OPTION_THREADS, MAX_THREADS, &threads));
    ready->threads = (int32_t)threads;
    TRY(option_bytes(given, OPTION_MEMORY, &ready->memory));
    TRY(make_file_options(given, ready->memory, &ready->file_options));
    if (given->which->first_operand != OPERAND_PIPELINE)
        return EXIT_DONE;
    const char *text = given->operands[0];
    exit_status status = load_pipeline(text, ready->file_options, &ready->pipeline);
    if (status == EXIT_DONE && given->values[OPTION_INTENSITY])
        status = load_pipeline(given->values[OPTION_INTENSITY], ready->file_options, &ready->intensity);
    if (status == EXIT_DONE)
        status = set_parameters(ready);
    if (status == EXIT_USAGE && given->setting_count && *text != '@' && !strchr(text, '$'))
        complain("the pipeline has no $NAME for --set; if the shell has replaced it, use single quotes");
    return status;
}

exit_status with_setup(const arguments *given, command_function *work) {
    setup ready = {.given = given};
    exit_status status = fill_setup(&ready);
    if (status == EXIT_DONE)
        status = work(&ready);
    pxf_pipeline_destroy(ready.pipeline);
    pxf_pipeline_destroy(ready.intensity);
    pxf_file_options_destroy(ready.file_options);
    return status;
}

static exit_status parse_size(const char *text, subject *noise) {
    pxf_shape *shape = &noise->shape;
    const char *end = scan_count(text, MAX_SIDE, &shape->width);
    shape->height = shape->width;
    if (end && *end == 'x')
        end = scan_count(end + 1, MAX_SIDE, &shape->height);
    const bool is_volume = end && *end == 'x';
    if (is_volume)
        end = scan_count(end + 1, MAX_SIDE, &shape->batch);
    if (!end || *end)
        return usage_error("--size takes N, WxH or WxHxD, each from 1 to %d, not '%s'", MAX_SIDE, text);
    pxf_error error;
    if (pxf_meaning_create(&noise->own_meaning, &error) != PXF_OK)
        return report_error(&error, NULL);
    noise->own_meaning->depth = is_volume ? shape->batch : 0;
    noise->meaning = noise->own_meaning;
    return EXIT_DONE;
}

static exit_status parse_type(const char *text, pxf_type *type) {
    for (*type = PXF_U8; *type <= PXF_F64; (*type)++)
        if (strcmp(text, pxf_type_name(*type)) == 0)
            return EXIT_DONE;
    return usage_error("--type takes u8, u16, i16, i32, u32, f16, f32 or f64, not '%s'", text);
}

static exit_status shape_from_options(const arguments *given, subject *noise) {
    pxf_shape *shape = &noise->shape;
    if (given->values[OPTION_MAX_PIXELS])
        return usage_error("--max-pixels limits files, and no file is given");
    for (option_id id = OPTION_PAGES; id <= OPTION_TOLERANT; id++)
        if (given->values[id])
            return usage_error("--%s says how a file is read, and no file is given", all_options[id].name);
    int64_t channels = 1;
    TRY(option_count(given, OPTION_CHANNELS, MAX_CHANNELS, &channels));
    *shape = pxf_shape_of(DEFAULT_SIDE, DEFAULT_SIDE, (int32_t)channels, PXF_U8);
    if (given->values[OPTION_SIZE])
        TRY(parse_size(given->values[OPTION_SIZE], noise));
    return given->values[OPTION_TYPE] ? parse_type(given->values[OPTION_TYPE], &shape->type) : EXIT_DONE;
}

pxf_status pick_pages(const char *path, const pxf_reader *reader, const pxf_file_options *options, int64_t **numbers,
                      int64_t *count, pxf_error *error) {
    pxf_error cause;
    if (pxf_file_options_pick_pages(options, pxf_reader_get_info(reader)->pages, numbers, count, &cause) == PXF_OK)
        return PXF_OK;
    *error = cause;
    snprintf(error->message, sizeof error->message, "%.800s: %.200s",
             is_standard_stream(path) ? "standard input" : path, cause.message);
    return cause.status;
}

const pxf_meaning *meaning_of(const pxf_reader *reader) {
    return reader ? pxf_reader_get_info(reader)->meaning : NULL;
}

exit_status open_subject(const setup *ready, bool may_reduce, subject *opened) {
    const arguments *given = ready->given;
    if (given->operand_count < 2)
        return shape_from_options(given, opened);
    for (option_id id = OPTION_SIZE; id <= OPTION_CHANNELS; id++)
        if (given->values[id])
            return usage_error("--%s stands in for a file; give one or the other", all_options[id].name);
    pxf_error error;
    const pxf_volume *first;
    if (pxf_reader_open(given->operands[1], ready->file_options, &opened->reader, &error) ||
        pxf_volumes_create(opened->reader, ready->pipeline, &opened->volumes, &error) ||
        pxf_volumes_start(opened->volumes, 0, &first, &error) ||
        (may_reduce && (pxf_reader_prepare(opened->reader, ready->pipeline, true, &error) ||
                        pxf_volumes_start(opened->volumes, 0, &first, &error))))
        return report_plan_error(ready, &error);
    opened->shape = first->shape;
    opened->meaning = first->meaning;
    return EXIT_DONE;
}

void close_subject(subject *opened) {
    pxf_meaning_destroy(opened->own_meaning);
    pxf_volumes_destroy(opened->volumes);
    pxf_reader_close(opened->reader);
}

exit_status report_device_error(const setup *ready, const pxf_error *error) {
    const exit_status status = report_error(error, NULL);
    if (!ready->given->values[OPTION_DEVICE] && strcmp(ready->device, "auto") != 0)
        complain("that device was named by PIXFUSE_DEVICE");
    return status;
}

exit_status report_plan_error(const setup *ready, const pxf_error *error) {
    return report_error(error, pxf_pipeline_text(ready->pipeline));
}

void print_shape(const pxf_shape *shape) {
    printf("%" PRId64 "x%" PRId64, shape->width, shape->height);
    if (shape->batch > 1)
        printf("x%" PRId64, shape->batch);
    printf(", %d channel%s%s, %s", shape->channels, shape->channels == 1 ? "" : "s",
           shape->has_alpha ? " with alpha" : "", pxf_type_name(shape->type));
}
