/* What libFuzzer calls. A target aborts where something that must hold does not. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pixfuse/pixfuse.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds) {
    if (!holds)
        abort();
}

/* The path of a file in memory that holds the bytes until the next call. */
static inline const char *file_of(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    }
    require(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size);
    return path;
}

/* The pipeline that the bytes spell, or NULL. */
static inline pxf_pipeline *pipeline_of(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    require(text);
    pxf_pipeline *pipeline = NULL;
    pxf_error error;
    /* These would open whatever files the fuzzer names. */
    const bool opens_files = strchr(text, '@') || strcasestr(text, "load") || strcasestr(text, "fftmask");
    if (!opens_files && pxf_pipeline_parse(text, &pipeline, &error) != PXF_OK)
        require(error.offset >= 0 && error.length >= 0 && (size_t)error.offset + (size_t)error.length <= size);
    free(text);
    return pipeline;
}

#endif
