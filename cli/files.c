/* The files of run, measure and view, and the check that the options suit their outputs. */
#include <malloc.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "setup.h"

static bool takes_quality(const char *format, const char *compression) {
    if (strcmp(format, "webp") == 0)
        return !compression || strcasecmp(compression, "lossy") == 0;
    return strcmp(format, "jpeg") == 0 ||
           (strcmp(format, "tiff") == 0 && compression && !strcasecmp(compression, "jpeg"));
}

static bool takes_compression(const char *format) {
    return strcmp(format, "png") == 0 || strcmp(format, "tiff") == 0 || strcmp(format, "webp") == 0;
}

static bool takes_predictor(const char *format, const char *compression) {
    static const char *const without[] = {"none", "packbits", "jpeg", "g4"};
    for (size_t i = 0; compression && i < COUNT(without); i++)
        if (strcasecmp(compression, without[i]) == 0)
            return false;
    return strcmp(format, "tiff") == 0;
}

static exit_status check_formats(const setup *ready, const pxf_jobs *list) {
    const char *const *values = ready->given->values;
    const char *out = values[OPTION_OUTPUT], *compression = values[OPTION_COMPRESSION];
    bool any_lossy = false, any_compressed = false, any_predicted = false, any_with_metadata = false, any_tiff = false;
    for (size_t i = 0; i < list->count; i++) {
        const pxf_job *next = pxf_jobs_at(list, i);
        const char *format, *dot = extension_dot(next->output);
        pxf_error error;
        if (pxf_file_output_format(next->output, ready->file_options, &format, &error) == PXF_OK) {
            any_lossy = any_lossy || takes_quality(format, compression);
            any_compressed = any_compressed || takes_compression(format);
            any_predicted = any_predicted || takes_predictor(format, compression);
            any_tiff = any_tiff || strcmp(format, "tiff") == 0;
            any_with_metadata = any_compressed || any_with_metadata || strcmp(format, "jpeg") == 0;
        } else if (!list->names_by_input || (*dot && strcmp(dot, extension_dot(out)) == 0)) {
            /* An extension that was typed is the command's mistake. One that an input brought fails that file alone. */
            return report_error(&error, NULL);
        }
    }
    if (!list->count)
        return EXIT_DONE;
    if (values[OPTION_QUALITY] && !any_lossy)
        return usage_error("--quality is for JPEG, lossy WebP and TIFF with --compression jpeg, and no output is one");
    if (compression && !any_compressed)
        return usage_error("--compression %s suits none of the outputs; see 'pixfuse run --help'", compression);
    if (values[OPTION_PREDICTOR] && !any_predicted)
        return usage_error("--predictor is for TIFF with deflate, lzw or zstd, and no output is one");
    if ((values[OPTION_TILED] || values[OPTION_COG]) && !any_tiff)
        return usage_error("--%s is for TIFF, and no output is one", values[OPTION_COG] ? "cog" : "tiled");
    if (values[OPTION_KEEP] && !any_with_metadata)
        return usage_error("--keep is for JPEG, PNG, TIFF and WebP, which hold metadata, and no output is one");
    return EXIT_DONE;
}

static exit_status check_standard_output(const arguments *given) {
    const char *out = given->values[OPTION_OUTPUT];
    if (!is_standard_stream(out) && strcmp(out, "/dev/stdout") != 0)
        return EXIT_DONE;
    if (!given->values[OPTION_FORMAT])
        return usage_error("-o %s needs --format, as there is no extension to go by", out);
    if (given->values[OPTION_JSON])
        return usage_error("-o %s and --json would both write to standard output", out);
    if (isatty(STDOUT_FILENO))
        return usage_error("-o %s would write an image to the terminal; redirect it or name a file", out);
    return EXIT_DONE;
}

static void print_notice(void *context, const char *message) {
    (void)context;
    complain("%s", message);
}

static exit_status list_files(const setup *ready, const char *out, pxf_jobs **jobs) {
    const arguments *given = ready->given;
    const char *const *values = given->values;
    *jobs = NULL;
    if (values[OPTION_KEEP] && values[OPTION_STRIP])
        return usage_error("--keep excludes --strip, which writes no metadata at all");
    if (out)
        TRY(check_standard_output(given));
    const unsigned flags = (values[OPTION_RECURSIVE] ? PXF_JOBS_RECURSIVE : 0) |
                           (values[OPTION_SKIP_EXISTING] ? PXF_JOBS_SKIP_EXISTING : 0) |
                           (values[OPTION_IN_PLACE] ? PXF_JOBS_IN_PLACE : 0) |
                           (command_takes(given->which, OPTION_IN_PLACE) ? 0 : PXF_JOBS_NEVER_IN_PLACE);
    pxf_error error;
    if (pxf_jobs_create((const char *const *)given->operands + 1, (size_t)given->operand_count - 1, out,
                        values[OPTION_FORMAT], flags, ready->pipeline, ready->file_options, print_notice, NULL, jobs,
                        &error))
        return report_error(&error, NULL);
    return out ? check_formats(ready, *jobs) : EXIT_DONE;
}

exit_status list_jobs(const setup *ready, pxf_jobs **jobs) {
    return list_files(ready, ready->given->values[OPTION_OUTPUT], jobs);
}

exit_status list_inputs(const setup *ready, pxf_jobs **jobs) {
    return list_files(ready, NULL, jobs);
}

/* glibc otherwise learns to keep freed blocks of up to 32 MB, which the limit would not know of. */
static void return_freed_memory(void) {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
}

pxf_status create_runner(const setup *ready, pxf_runner **runner, pxf_error *error) {
    if (ready->memory)
        return_freed_memory();
    const pxf_status status = pxf_runner_create(ready->pipeline, ready->device, ready->threads, runner, error);
    return status == PXF_OK ? pxf_runner_set_memory(*runner, ready->memory, error) : status;
}

exit_status conclude_batch(const pxf_jobs *list, size_t failed, size_t unfit) {
    if (failed && list->count > 1)
        complain("%zu of %zu files failed", failed, list->count);
    /* A pipeline that suits some of the files is not wrong; the others have failed. */
    if (unfit && unfit == list->count)
        return EXIT_USAGE;
    return failed || list->folder_failed ? EXIT_FAILED : EXIT_DONE;
}
