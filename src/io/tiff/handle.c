#include "io/tiff/handle.h"

#include <errno.h>
#include <string.h>

#include "io/format.h"

struct pxf_libtiff pxf_libtiff;

pxf_status pxf_load_libtiff(pxf_error *error) {
    static const char *const names[] = {PXF_TIFF_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBTIFF, "TIFF", names, PXF_COUNT(names), &pxf_libtiff, false};
    return pxf_codec_library_load(&library, error);
}

static tmsize_t read_bytes(thandle_t context, void *bytes, tmsize_t count) {
    pxf_tiff *handle = context;
    if (!handle->source || handle->place >= handle->size)
        return 0;
    const int64_t found = pxf_source_read_shared(handle->source, (int64_t)(handle->place + handle->shift), bytes, (size_t)count);
    if (found < 0)
        pxf_error_set(&handle->failure, PXF_ERROR_FILE, "cannot read it: %s", strerror(errno));
    else
        handle->place += (uint64_t)found;
    return found;
}

static tmsize_t write_bytes(thandle_t context, void *bytes, tmsize_t count) {
    pxf_tiff *handle = context;
    if (handle->output)
        pxf_bytes_append(handle->output, bytes, (size_t)count);
    handle->place += (uint64_t)count;
    handle->size = handle->place > handle->size ? handle->place : handle->size;
    return count;
}

static toff_t seek(thandle_t context, toff_t offset, int from) {
    pxf_tiff *handle = context;
    handle->place = offset + (from == SEEK_CUR ? handle->place : from == SEEK_END ? handle->size : 0);
    return handle->place;
}

static toff_t size_of(thandle_t context) {
    return ((pxf_tiff *)context)->size;
}

static int close_nothing(thandle_t context) {
    (void)context;
    return 0;
}

static int map(thandle_t context, void **start, toff_t *size) {
    const pxf_tiff *handle = context;
    *start = handle->mapped;
    *size = handle->size;
    return handle->mapped != NULL;
}

static void unmap_nothing(thandle_t context, void *start, toff_t size) {
    (void)context;
    (void)start;
    (void)size;
}

static int PXF_PRINTF(4, 0)
    on_error(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    (void)tiff;
    (void)module;
    pxf_tiff *handle = context;
    char message[256];
    vsnprintf(message, sizeof message, format, values);
    if (handle->failure.status != PXF_OK)
        return 1;
    if (strcasestr(message, "no space for") || strcasestr(message, "out of memory"))
        pxf_error_set(&handle->failure, PXF_ERROR_MEMORY, "out of memory for libtiff");
    else
        pxf_error_set(&handle->failure, PXF_ERROR_FILE, "%s TIFF: %s", handle->source ? "corrupt" : "cannot encode the",
                      message);
    return 1;
}

/* Most warnings are about tags that libtiff does not know. After these it makes up pixels or where they are. */
static int PXF_PRINTF(4, 0)
    on_warning(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    static const char *const grave[] = {"Fax", "JPEGLib", "PackBitsDecode", "TIFFFetchStripThing"};
    for (size_t i = 0; module && i < PXF_COUNT(grave); i++)
        if (strncmp(module, grave[i], strlen(grave[i])) == 0 || strncmp(format, "Improper JPEG strip", 19) == 0)
            return on_error(tiff, context, module, format, values);
    return 1;
}

static pxf_status open_handle(pxf_tiff *handle, const char *mode, pxf_error *error) {
    TIFFOpenOptions *options = pxf_libtiff.TIFFOpenOptionsAlloc();
    if (!options)
        return pxf_fail_memory(error, "libtiff");
    pxf_libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    pxf_libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    handle->tiff = pxf_libtiff.TIFFClientOpenExt("file", mode, handle, read_bytes, write_bytes, seek, close_nothing,
                                                 size_of, map, unmap_nothing, options);
    pxf_libtiff.TIFFOpenOptionsFree(options);
    return pxf_tiff_check(handle, handle->tiff, error);
}

pxf_status pxf_tiff_open_page(pxf_tiff *handle, uint64_t directory, pxf_error *error) {
    handle->size = (uint64_t)handle->source->size;
    PXF_TRY(open_handle(handle, "rh", error));
    const bool found = pxf_libtiff.TIFFSetSubDirectory(handle->tiff, directory);
    /* A tag whose value is out of range is an error to libtiff, though it then does without. */
    if (found && strstr(handle->failure.message, "Bad value"))
        handle->failure.status = PXF_OK;
    return pxf_tiff_check(handle, found, error);
}

pxf_status pxf_tiff_open_encoder(pxf_tiff *handle, pxf_error *error) {
    return open_handle(handle, "w", error);
}

pxf_status pxf_tiff_check(const pxf_tiff *handle, bool succeeded, pxf_error *error) {
    if (handle->failure.status != PXF_OK)
        return pxf_fail(error, handle->failure.status, "%s", handle->failure.message);
    if (succeeded)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, handle->source ? "corrupt TIFF" : "cannot encode the TIFF");
}

void pxf_tiff_close(pxf_tiff *handle) {
    handle->output = NULL;
    if (handle->tiff)
        pxf_libtiff.TIFFClose(handle->tiff);
    handle->tiff = NULL;
}
