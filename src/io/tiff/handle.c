#include "io/tiff/handle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/format.h"

enum {
    MESSAGE_BYTES = 256
};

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
    /* Once the page is open, all that is read is strips or tiles. */
    const uint64_t place = handle->place + (handle->tiff ? handle->directory->shift : 0);
    const int64_t found = pxf_source_read_shared(handle->source, (int64_t)place, bytes, (size_t)count);
    if (found < 0) {
        pxf_error_set(&handle->failure, PXF_ERROR_FILE, "cannot read it: %s", strerror(errno));
        return found;
    }
    if (!handle->tiff)
        pxf_tiff_directory_overlay(handle->directory, place, bytes, (size_t)found);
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

static void note_failure(pxf_tiff *handle, const char *message) {
    if (handle->failure.status != PXF_OK)
        return;
    if (strcasestr(message, "no space for") || strcasestr(message, "out of memory"))
        pxf_error_set(&handle->failure, PXF_ERROR_MEMORY, "out of memory for libtiff");
    else
        pxf_error_set(&handle->failure, PXF_ERROR_FILE, "%s TIFF: %s", handle->source ? "corrupt" : "cannot encode the",
                      message);
}

static int PXF_PRINTF(4, 0)
    on_error(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    (void)tiff;
    (void)module;
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, values);
    /* libtiff then takes the usual order, as other programs do. */
    if (!strstr(message, "\"FillOrder\""))
        note_failure(context, message);
    return 1;
}

/* Whether libtiff makes up pixels after this warning, or where they are, or what they mean. */
static bool is_grave(const char *module, const char *message) {
    /* How the module's name starts, and what the message holds. */
    static const char *const grave[][2] = {{"Fax", ""},
                                           {"PackBitsDecode", ""},
                                           {"JBIG", "Only decoded"},
                                           {"PixarLog", "truncated"},
                                           {"", "Corrupt JPEG data"},
                                           {"", "Premature end of JPEG"},
                                           {"", "Inconsistent progression"},
                                           {"", "Improper JPEG strip"},
                                           {"TIFFFetchStripThing", ""},
                                           {"TIFFFetchNormalTag", "\"PhotometricInterpretation\""},
                                           {"TIFFFetchNormalTag", "\"Predictor\""}};
    for (size_t i = 0; i < PXF_COUNT(grave); i++)
        if (strncmp(module, grave[i][0], strlen(grave[i][0])) == 0 && strstr(message, grave[i][1]))
            return true;
    return false;
}

static int PXF_PRINTF(4, 0)
    on_warning(TIFF *tiff, void *context, const char *module, const char *format, va_list values) {
    (void)tiff;
    pxf_tiff *handle = context;
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, values);
    /* They may be padding, which pxf_tiff_verify_block finds out. */
    if (strstr(message, "extraneous bytes before marker"))
        handle->skipped_bytes += strtoull(message + strcspn(message, "0123456789"), NULL, 10);
    else if (is_grave(module ? module : "", message))
        note_failure(handle, message);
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
    return handle->tiff ? PXF_OK : pxf_tiff_check(handle, false, error);
}

/* libtiff decodes nothing of a strip that is not all there, so it is told of just the part that is. */
static void cut_at_end(const pxf_tiff *handle) {
    uint64_t *sizes = NULL;
    if (pxf_libtiff.TIFFIsTiled(handle->tiff) ||
        !pxf_libtiff.TIFFGetField(handle->tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes) || !sizes)
        return;
    for (uint32_t i = pxf_libtiff.TIFFNumberOfStrips(handle->tiff); i--;) {
        const uint64_t offset = pxf_libtiff.TIFFGetStrileOffset(handle->tiff, i);
        if (offset < handle->size && pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, i) > handle->size - offset)
            sizes[i] = handle->size - offset;
    }
}

pxf_status pxf_tiff_open_page(pxf_tiff *handle, const pxf_source *source, const pxf_tiff_directory *directory,
                              pxf_error *complaint, pxf_error *error) {
    handle->source = source;
    handle->directory = directory;
    handle->size = (uint64_t)source->size;
    PXF_TRY(open_handle(handle, "r", error));
    cut_at_end(handle);
    complaint->status = pxf_tiff_check(handle, true, complaint);
    return PXF_OK;
}

bool pxf_tiff_reaches_end(const pxf_tiff *handle, uint32_t strip) {
    return pxf_libtiff.TIFFGetStrileOffset(handle->tiff, strip) +
               pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, strip) ==
           handle->size;
}

pxf_status pxf_tiff_open_encoder(pxf_tiff *handle, pxf_error *error) {
    return open_handle(handle, "w", error);
}

pxf_status pxf_tiff_check(pxf_tiff *handle, bool succeeded, pxf_error *error) {
    const pxf_status status = handle->failure.status;
    handle->failure.status = PXF_OK;
    if (status != PXF_OK)
        return pxf_fail(error, status, "%s", handle->failure.message);
    if (succeeded)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, handle->source ? "corrupt TIFF" : "cannot encode the TIFF");
}

void pxf_tiff_close(pxf_tiff *handle) {
    handle->output = NULL;
    if (handle->tiff)
        pxf_libtiff.TIFFClose(handle->tiff);
    handle->tiff = NULL;
    pxf_bytes_free(&handle->scratch);
}
