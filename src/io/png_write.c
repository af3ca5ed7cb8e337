/* Writing PNG. */
#include <math.h>
#include <zlib.h>

#include "core/error.h"
#include "io/png_errors.h"
#include "io/writer.h"

enum {
    CHUNK_BYTES = 64 << 10
};

static void write_bytes(png_structp png, png_bytep bytes, size_t count) {
    pxf_writer *writer = png_get_io_ptr(png);
    if (pxf_sink_write(&writer->sink, bytes, count, &((pxf_png *)writer->state)->failure) != PXF_OK)
        png_longjmp(png, 1);
}

/* Without this libpng would take the writer for a FILE. */
static void flush_nothing(png_structp png) {
    (void)png;
}

static void set_metadata(const pxf_png *codec, const pxf_metadata *metadata) {
    const pxf_resolution *resolution = &metadata->resolution;
    const double scale = resolution->per_inch ? PXF_METRES_PER_INCH : 1;
    const double x = round(resolution->x / scale), y = round(resolution->y / scale);
    if (fmin(x, y) >= 1 && fmax(x, y) <= PNG_UINT_31_MAX)
        png_set_pHYs(codec->png, codec->info, (png_uint_32)x, (png_uint_32)y,
                     resolution->per_inch ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
    if (metadata->icc)
        png_set_iCCP(codec->png, codec->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, metadata->icc,
                     (png_uint_32)metadata->icc_bytes);
}

static void write_header(pxf_writer *writer, const pxf_png *codec) {
    const pxf_shape *shape = &writer->shape;
    const int kind = (shape->channels >= 3 ? PNG_COLOR_MASK_COLOR : 0) | (shape->has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_write_fn(codec->png, writer, write_bytes, flush_nothing);
    png_set_IHDR(codec->png, codec->info, (png_uint_32)shape->width, (png_uint_32)shape->height,
                 shape->type == PXF_U16 ? 16 : 8, kind, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    set_metadata(codec, &writer->metadata);
    /* On photos and binarised pages this pair gives files about as small as zlib's level 6 does, in under half the
     * time, and beats level 1 on both counts. It misses repeats other than runs, such as the letters of a screenshot.
     */
    png_set_filter(codec->png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(codec->png, Z_RLE);
    png_set_compression_buffer_size(codec->png, CHUNK_BYTES);
    png_write_info(codec->png, codec->info);
    pxf_png_use_host_byte_order(codec->png);
}

static pxf_status open_png(pxf_writer *writer, pxf_error *error) {
    pxf_png *codec = writer->state;
    PXF_TRY(pxf_png_create(codec, true, error));
    PXF_PNG_CATCH(codec, error);
    write_header(writer, codec);
    /* libpng goes on without a profile that it has no memory for. */
    return codec->out_of_memory ? pxf_png_fail(codec, error) : PXF_OK;
}

static pxf_status write_png_row(pxf_writer *writer, const void *row, pxf_error *error) {
    const pxf_png *codec = writer->state;
    PXF_PNG_CATCH(codec, error);
    png_write_row(codec->png, row);
    return PXF_OK;
}

static pxf_status finish_png(pxf_writer *writer, pxf_error *error) {
    const pxf_png *codec = writer->state;
    PXF_PNG_CATCH(codec, error);
    png_write_end(codec->png, NULL);
    return PXF_OK;
}

static void close_png(void *state) {
    pxf_png *codec = state;
    png_destroy_write_struct(&codec->png, &codec->info);
}

const pxf_encoder pxf_png_encoder = {sizeof(pxf_png), open_png, write_png_row, finish_png, close_png};
