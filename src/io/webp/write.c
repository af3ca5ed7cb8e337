/* Writing WebP, which libwebp encodes whole. */
#include <stdlib.h>
#include <string.h>

#include "core/interrupt.h"
#include "core/memory.h"
#include "io/webp/webp.h"
#include "io/writer.h"

enum {
    /* About what libwebp was seen to take for a pixel of noise, the picture's own four bytes included. */
    LOSSLESS_PIXEL_BYTES = 40,
    LOSSY_PIXEL_BYTES = 24,
    /* cwebp's -z 1: several times as fast as its default, and a few percent larger. */
    LOSSLESS_METHOD = 1,
    LOSSLESS_EFFORT = 20,
    MAX_METADATA_BYTES = 1 << 24,
    EXTENDED_HEADER_BYTES = 10,
    HAS_XMP = 4,
    HAS_EXIF = 8,
    HAS_ALPHA = 16,
    HAS_ICC = 32
};

typedef struct webp_encoder {
    void *pixels; /* each is a uint32_t, with alpha in the highest byte and blue in the lowest */
    pxf_bytes coded, exif, xmp;
} webp_encoder;

static bool is_lossless(const pxf_file_options *options) {
    return options->compression ? options->compression == PXF_COMPRESSION_LOSSLESS : !options->quality;
}

static pxf_status start_webp(pxf_writer *writer, pxf_error *error) {
    webp_encoder *webp = writer->state;
    /* EXIF is the only place for a resolution. */
    pxf_metadata_tag_resolution(&writer->metadata);
    pxf_exif_write(&writer->metadata, MAX_METADATA_BYTES, &webp->exif);
    PXF_TRY(pxf_bytes_check(&webp->exif, "the metadata", error));
    PXF_TRY(pxf_metadata_check(&writer->metadata, error));
    PXF_TRY(pxf_xmp_write(&writer->metadata, PXF_HAS_NO_TEXTS, MAX_METADATA_BYTES, &webp->xmp, NULL, error));
    const size_t pixels = (size_t)(writer->shape.width * writer->shape.height);
    const bool costly = is_lossless(&writer->options) || writer->shape.has_alpha;
    writer->encoder_bytes = pixels * (costly ? LOSSLESS_PIXEL_BYTES : LOSSY_PIXEL_BYTES);
    return pxf_alloc_pixels(pixels * sizeof(uint32_t), "the WebP picture", &webp->pixels, error);
}

static pxf_status collect_pixels(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    (void)error;
    const pxf_shape *shape = &writer->shape;
    uint32_t *out = (uint32_t *)((const webp_encoder *)writer->state)->pixels + band->first_row * shape->width;
    /* WebP has no gray of its own, so that is equal red, green and blue. */
    const bool gray = shape->channels < 3;
    for (int64_t y = 0; y < band->height; y++) {
        const uint8_t *pixel = pxf_band_row(band, y);
        for (int64_t x = 0; x < shape->width; x++, pixel += shape->channels)
            *out++ = (uint32_t)(shape->has_alpha ? pixel[shape->alpha] : UINT8_MAX) << 24 |
                     (gray ? pixel[0] * 0x010101U : (uint32_t)pxf_load_integer(pixel, 3, true));
    }
    return PXF_OK;
}

static int keep_bytes(const uint8_t *bytes, size_t count, const WebPPicture *picture) {
    pxf_bytes *coded = picture->custom_ptr;
    pxf_bytes_append(coded, bytes, count);
    return !coded->failed;
}

static int goes_on(int percent, const WebPPicture *picture) {
    (void)percent, (void)picture;
    return !pxf_is_interrupted();
}

static pxf_status compress(const pxf_writer *writer, webp_encoder *webp, pxf_error *error) {
    const bool lossless = is_lossless(&writer->options);
    const float quality = lossless ? LOSSLESS_EFFORT : (float)pxf_quality_of(&writer->options);
    WebPConfig config;
    WebPPicture picture;
    if (!pxf_libwebp.WebPConfigInitInternal(&config, WEBP_PRESET_DEFAULT, quality, WEBP_ENCODER_ABI_VERSION) ||
        !pxf_libwebp.WebPPictureInitInternal(&picture, WEBP_ENCODER_ABI_VERSION))
        return pxf_fail(error, PXF_ERROR_FILE, "this libwebp is not of the version that pixfuse was built for");
    config.lossless = config.exact = lossless;
    config.method = lossless ? LOSSLESS_METHOD : config.method;
    picture.use_argb = 1;
    picture.width = picture.argb_stride = (int)writer->shape.width;
    picture.height = (int)writer->shape.height;
    picture.argb = webp->pixels;
    picture.writer = keep_bytes;
    picture.progress_hook = goes_on;
    picture.custom_ptr = &webp->coded;
    const bool done = pxf_libwebp.WebPEncode(&config, &picture);
    const WebPEncodingError code = picture.error_code;
    pxf_libwebp.WebPPictureFree(&picture);
    PXF_TRY(pxf_check_interrupt(error));
    if (webp->coded.failed || code == VP8_ENC_ERROR_OUT_OF_MEMORY || code == VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY)
        return pxf_fail_memory(error, "libwebp");
    return done ? PXF_OK
                : pxf_fail(error, PXF_ERROR_FILE, "libwebp cannot encode the picture (its error %d)", (int)code);
}

static void append_chunk(pxf_bytes *file, const char *name, const void *data, size_t size) {
    if (!size)
        return;
    pxf_bytes_append(file, name, 4);
    pxf_bytes_append_integer(file, size, 4, false);
    pxf_bytes_append(file, data, size);
    pxf_bytes_append_zeros(file, size % 2);
}

/* Puts the chunks of pixels between those of metadata, under an extended header in place of any that they had. */
static void wrap(const pxf_writer *writer, const webp_encoder *webp, pxf_bytes *file) {
    const pxf_bytes *icc = &writer->metadata.colour.icc;
    const uint8_t *chunks = webp->coded.data + PXF_RIFF_HEADER_BYTES;
    /* libwebp leaves out an alpha that is all opaque. The fifth byte of a lossless picture says if it has one. */
    const bool extended = memcmp(chunks, "VP8X", 4) == 0;
    const bool alpha = extended || (memcmp(chunks, "VP8L", 4) == 0 && chunks[PXF_CHUNK_HEADER_BYTES + 4] & HAS_ALPHA);
    chunks += extended ? PXF_CHUNK_HEADER_BYTES + EXTENDED_HEADER_BYTES : 0;
    uint8_t header[EXTENDED_HEADER_BYTES] = {(icc->size ? HAS_ICC : 0) | (alpha ? HAS_ALPHA : 0) |
                                             (webp->exif.size ? HAS_EXIF : 0) | (webp->xmp.size ? HAS_XMP : 0)};
    pxf_store_integer(header + 4, (uint64_t)(writer->shape.height - 1) << 24 | (uint64_t)(writer->shape.width - 1), 6,
                      false);
    pxf_bytes_append(file, webp->coded.data, PXF_RIFF_HEADER_BYTES);
    append_chunk(file, "VP8X", header, sizeof header);
    append_chunk(file, "ICCP", icc->data, icc->size);
    pxf_bytes_append(file, chunks, (size_t)(webp->coded.data + webp->coded.size - chunks));
    append_chunk(file, "EXIF", webp->exif.data, webp->exif.size);
    append_chunk(file, "XMP ", webp->xmp.data, webp->xmp.size);
    if (!file->failed)
        pxf_store_integer(file->data + 4, file->size - PXF_CHUNK_HEADER_BYTES, 4, false);
}

static pxf_status finish_webp(pxf_writer *writer, pxf_error *error) {
    webp_encoder *webp = writer->state;
    PXF_TRY(compress(writer, webp, error));
    if (!webp->exif.size && !webp->xmp.size && !writer->metadata.colour.icc.size)
        return pxf_sink_take(&writer->sink, &webp->coded, error);
    pxf_bytes file = {0};
    wrap(writer, webp, &file);
    return pxf_sink_take(&writer->sink, &file, error);
}

static void close_webp(void *state) {
    webp_encoder *webp = state;
    free(webp->pixels);
    pxf_bytes_free(&webp->coded);
    pxf_bytes_free(&webp->exif);
    pxf_bytes_free(&webp->xmp);
}

const pxf_encoder pxf_webp_encoder = {.state_bytes = sizeof(webp_encoder),
                                      .start_page = start_webp,
                                      .encode = collect_pixels,
                                      .finish_page = finish_webp,
                                      .close = close_webp};
