/* Telling the user what went wrong, and the exit status that goes with it. */
#ifndef PIXFUSE_CLI_REPORT_H
#define PIXFUSE_CLI_REPORT_H

#include <pixfuse/pixfuse.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* a file or a device failed */
    EXIT_USAGE = 2   /* the command or the pipeline is wrong */
} exit_status;

/* Returns from the calling function unless `call` gives EXIT_DONE. */
#define TRY(call)                          \
    do {                                   \
        const exit_status tried_ = (call); \
        if (tried_ != EXIT_DONE)           \
            return tried_;                 \
    } while (0)

/* For names and for text from files: control characters and invalid UTF-8 are escaped. */
void print_escaped(FILE *stream, const char *text);

/* One line on standard error, escaped, after the program's name. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Macros, so that analysers see which status comes back. */
#define usage_error(...) (complain(__VA_ARGS__), EXIT_USAGE)
#define out_of_memory() (complain("out of memory"), EXIT_FAILED)

/* Prints the library's message and, where it points into `pipeline_text` (which may be NULL), that line with the word
 * underlined. */
void print_error(const pxf_error *error, const char *pipeline_text);

static inline exit_status report_error(const pxf_error *error, const char *pipeline_text) {
    print_error(error, pipeline_text);
    return error->status == PXF_ERROR_ARGUMENT || error->status == PXF_ERROR_PIPELINE ? EXIT_USAGE : EXIT_FAILED;
}

#endif
