/* Reading still WebP pictures, which libwebp decodes whole. */
#include <string.h>

#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/samples.h"
#include "io/webp/webp.h"

enum {
    MAX_CHUNKS = 1024,
    DECODE_STEP = 1 << 20
};

struct pxf_libwebp pxf_libwebp;

pxf_status pxf_load_libwebp(pxf_error *error) {
    static const char *const names[] = {PXF_WEBP_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBWEBP, "WebP", names, PXF_COUNT(names), &pxf_libwebp, false};
    return pxf_codec_library_load(&library, error);
}

static pxf_status check(VP8StatusCode code, pxf_error *error) {
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return pxf_fail_memory(error, "libwebp");
    if (code == VP8_STATUS_OK)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt WebP: %s",
                    code == VP8_STATUS_NOT_ENOUGH_DATA ? "its data ends early" : "libwebp cannot decode it");
}

/* Appends what there is of so many bytes. In steps, so that memory follows what a pipe delivers and not what its header
 * says. */
static bool read_bytes(pxf_source *source, size_t count, pxf_bytes *file) {
    for (size_t step; count && !file->failed; count -= step) {
        step = (size_t)pxf_min((int64_t)pxf_source_peek(source, 1), (int64_t)count);
        if (!step)
            return false;
        pxf_bytes_append(file, source->buffer + source->next, step);
        source->next += step;
    }
    return !file->failed;
}

static bool is_named(const uint8_t *chunk, const char *name) {
    return memcmp(chunk, name, 4) == 0;
}

static void read_metadata(const uint8_t *chunk, size_t size, pxf_metadata *metadata) {
    if (is_named(chunk, "ICCP") && !metadata->colour.icc.size)
        pxf_bytes_append(&metadata->colour.icc, chunk + PXF_CHUNK_HEADER_BYTES, size);
    if (is_named(chunk, "EXIF"))
        pxf_exif_read(chunk + PXF_CHUNK_HEADER_BYTES, size, metadata);
    if (is_named(chunk, "XMP "))
        pxf_xmp_read(chunk + PXF_CHUNK_HEADER_BYTES, size, metadata);
}

/* Makes the header say that the file ends with its pixels. A wrong size there, or damage after them, is then no
 * hindrance to libwebp. */
static pxf_status read_file(pxf_reader *reader, pxf_bytes *file, pxf_error *error) {
    pxf_source *source = &reader->source;
    const size_t claimed = PXF_CHUNK_HEADER_BYTES + pxf_load_integer(source->buffer + source->next + 4, 4, false);
    size_t pixels_end = 0;
    bool whole = read_bytes(source, PXF_RIFF_HEADER_BYTES, file);
    for (int chunks = 0; whole && (!pixels_end || file->size < claimed) && chunks < MAX_CHUNKS; chunks++) {
        const size_t at = file->size;
        whole = read_bytes(source, PXF_CHUNK_HEADER_BYTES, file);
        if (!whole)
            break;
        const size_t size = pxf_load_integer(file->data + at + 4, 4, false);
        if (is_named(file->data + at, "ANMF"))
            return PXF_OK;
        if (!pixels_end && (is_named(file->data + at, "VP8 ") || is_named(file->data + at, "VP8L")))
            pixels_end = file->size + size;
        whole = read_bytes(source, size, file);
        if (whole)
            read_metadata(file->data + at, size, &reader->found.metadata);
        whole = whole && read_bytes(source, size % 2, file);
    }
    PXF_TRY(pxf_bytes_check(file, "the WebP file", error));
    if (source->failure || (!whole && !pixels_end) || (file->size < pixels_end && !reader->options.tolerant))
        return pxf_source_fail(source, error);
    if (pixels_end)
        pxf_store_integer(file->data + 4, pixels_end + pixels_end % 2 - PXF_CHUNK_HEADER_BYTES, 4, false);
    /* Some programs leave out the padding of the last chunk. */
    pxf_bytes_append_zeros(file, file->size == pixels_end ? pixels_end % 2 : 0);
    return pxf_bytes_check(file, "the WebP file", error);
}

static pxf_status open_webp(pxf_reader *reader, pxf_error *error) {
    pxf_bytes *file = reader->state;
    PXF_TRY(read_file(reader, file, error));
    WebPBitstreamFeatures features;
    PXF_TRY(
        check(pxf_libwebp.WebPGetFeaturesInternal(file->data, file->size, &features, WEBP_DECODER_ABI_VERSION), error));
    if (features.has_animation)
        return pxf_fail(error, PXF_ERROR_FILE, "animated WebP files are not supported");
    const pxf_shape shape =
        pxf_with_alpha(pxf_shape_of(features.width, features.height, 3, PXF_U8), features.has_alpha);
    PXF_TRY(pxf_reader_admit(reader, &shape, 0, error));
    pxf_page *page = &reader->found;
    page->at_once = true;
    page->whole = "WebP is decoded whole";
    /* Lossless pictures, and the alpha of lossy ones, go through four bytes a pixel. */
    const bool lossy = features.format == 1 && !features.has_alpha;
    page->decoder_bytes = file->capacity + (size_t)shape.width * (lossy ? 256 : 256 + 5 * (size_t)shape.height);
    return PXF_OK;
}

/* In steps, between which the call can be interrupted. This decoder also gives the rows that a short file has. */
static pxf_status decode(const pxf_bytes *file, WebPDecoderConfig *config, pxf_error *error) {
    WebPIDecoder *decoder = pxf_libwebp.WebPIDecode(NULL, 0, config);
    VP8StatusCode code = decoder ? VP8_STATUS_SUSPENDED : VP8_STATUS_OUT_OF_MEMORY;
    for (size_t given = 0; code == VP8_STATUS_SUSPENDED && given < file->size && !pxf_is_interrupted();) {
        given = (size_t)pxf_min((int64_t)given + DECODE_STEP, (int64_t)file->size);
        code = pxf_libwebp.WebPIUpdate(decoder, file->data, given);
    }
    pxf_libwebp.WebPIDelete(decoder);
    PXF_TRY(pxf_check_interrupt(error));
    return check(code == VP8_STATUS_SUSPENDED ? VP8_STATUS_NOT_ENOUGH_DATA : code, error);
}

static pxf_status read_webp(pxf_reader *reader, const pxf_image *picture, pxf_error *error) {
    const pxf_bytes *file = reader->state;
    const pxf_shape *shape = &picture->shape;
    WebPDecoderConfig config;
    if (!pxf_libwebp.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION) || picture->stride_y > INT32_MAX)
        return check(VP8_STATUS_INVALID_PARAM, error);
    config.output.colorspace = shape->has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        (WebPRGBABuffer){(uint8_t *)pxf_image_row(picture, 0, 0), (int)picture->stride_y,
                         (size_t)((shape->height - 1) * picture->stride_y + shape->width * shape->channels)};
    return decode(file, &config, error);
}

static void close_webp(void *state) {
    pxf_bytes_free(state);
}

const pxf_decoder pxf_webp_decoder = {
    .state_bytes = sizeof(pxf_bytes), .open = open_webp, .read_picture = read_webp, .close = close_webp};
