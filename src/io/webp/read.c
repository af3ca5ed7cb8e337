/* Reading still WebP pictures, which libwebp decodes whole. */
#include <string.h>

#include "core/image.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/webp/webp.h"

enum {
    READ_STEP = 1 << 20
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

/* In steps, so that memory follows what a pipe delivers and not what its header says. */
static pxf_status read_file(pxf_source *source, pxf_bytes *file, pxf_error *error) {
    const size_t size = PXF_CHUNK_HEADER_BYTES + pxf_load_integer(source->buffer + source->next + 4, 4, false);
    if (!pxf_source_may_hold(source, size))
        return pxf_source_fail(source, error);
    while (file->size < size) {
        const size_t count = (size_t)pxf_min((int64_t)(size - file->size), READ_STEP);
        uint8_t *room = pxf_bytes_extend(file, count);
        PXF_TRY(pxf_bytes_check(file, "the WebP file", error));
        if (!pxf_source_read(source, room, count))
            return pxf_source_fail(source, error);
    }
    return PXF_OK;
}

static void read_metadata(const pxf_bytes *file, pxf_metadata *metadata) {
    for (size_t at = PXF_RIFF_HEADER_BYTES; at + PXF_CHUNK_HEADER_BYTES <= file->size;) {
        const uint8_t *chunk = file->data + at;
        const size_t size = pxf_load_integer(chunk + 4, 4, false);
        if (size > file->size - at - PXF_CHUNK_HEADER_BYTES)
            return;
        if (memcmp(chunk, "ICCP", 4) == 0 && !metadata->colour.icc.size)
            pxf_bytes_append(&metadata->colour.icc, chunk + PXF_CHUNK_HEADER_BYTES, size);
        if (memcmp(chunk, "EXIF", 4) == 0) {
            pxf_exif_read(chunk + PXF_CHUNK_HEADER_BYTES, size, metadata);
            return;
        }
        at += PXF_CHUNK_HEADER_BYTES + size + size % 2;
    }
}

static pxf_status open_webp(pxf_reader *reader, pxf_error *error) {
    pxf_bytes *file = reader->state;
    PXF_TRY(read_file(&reader->source, file, error));
    WebPBitstreamFeatures features;
    PXF_TRY(
        check(pxf_libwebp.WebPGetFeaturesInternal(file->data, file->size, &features, WEBP_DECODER_ABI_VERSION), error));
    if (features.has_animation)
        return pxf_fail(error, PXF_ERROR_FILE, "animated WebP files are not supported");
    pxf_shape shape = pxf_shape_of(features.width, features.height, features.has_alpha ? 4 : 3, PXF_U8);
    shape.has_alpha = features.has_alpha;
    shape.alpha = features.has_alpha ? 3 : 0;
    PXF_TRY(pxf_reader_admit(reader, &shape, 0, error));
    pxf_page *page = &reader->found;
    read_metadata(file, &page->metadata);
    page->at_once = true;
    page->whole = "WebP is decoded whole";
    /* Lossless pictures, and the alpha of lossy ones, go through four bytes a pixel. */
    const bool lossy = features.format == 1 && !features.has_alpha;
    page->decoder_bytes = file->capacity + (size_t)shape.width * (lossy ? 256 : 256 + 5 * (size_t)shape.height);
    return PXF_OK;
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
    return check(pxf_libwebp.WebPDecode(file->data, file->size, &config), error);
}

static void close_webp(void *state) {
    pxf_bytes_free(state);
}

const pxf_decoder pxf_webp_decoder = {
    .state_bytes = sizeof(pxf_bytes), .open = open_webp, .read_picture = read_webp, .close = close_webp};
