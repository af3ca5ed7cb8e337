/* Reading PNG: palettes become RGB, tRNS becomes alpha, and gray of under 8 bits is scaled to 8. */
#include "core/error.h"
#include "io/png_errors.h"
#include "io/reader.h"

enum {
    MAX_DEFLATE_RATIO = 1032
};

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
    pxf_reader *reader = png_get_io_ptr(png);
    if (pxf_source_read(&reader->source, bytes, count))
        return;
    pxf_source_fail(&reader->source, &((pxf_png *)reader->state)->failure);
    png_longjmp(png, 1);
}

static void read_metadata(const pxf_png *codec, pxf_metadata *metadata) {
    png_uint_32 x, y, length;
    int unit, compression;
    if (png_get_pHYs(codec->png, codec->info, &x, &y, &unit) && x && y) {
        const double scale = unit == PNG_RESOLUTION_METER ? PXF_METRES_PER_INCH : 1;
        metadata->resolution = (pxf_resolution){x * scale, y * scale, unit == PNG_RESOLUTION_METER};
    }
    png_charp name;
    png_bytep bytes;
    if (png_get_iCCP(codec->png, codec->info, &name, &compression, &bytes, &length)) {
        metadata->icc = bytes;
        metadata->icc_bytes = length;
    }
#ifdef PNG_READ_eXIf_SUPPORTED
    if (png_get_eXIf_1(codec->png, codec->info, &length, &bytes))
        pxf_exif_read(bytes, length, metadata);
#endif
}

static pxf_status admit(pxf_reader *reader, const pxf_png *codec, pxf_error *error) {
    const int kind = png_get_color_type(codec->png, codec->info), depth = png_get_bit_depth(codec->png, codec->info);
    pxf_shape shape =
        pxf_shape_of(png_get_image_width(codec->png, codec->info), png_get_image_height(codec->png, codec->info),
                     kind & PNG_COLOR_MASK_COLOR ? 3 : 1, depth == 16 ? PXF_U16 : PXF_U8);
    if (kind & PNG_COLOR_MASK_ALPHA || png_get_valid(codec->png, codec->info, PNG_INFO_tRNS)) {
        shape.has_alpha = true;
        shape.alpha = shape.channels++;
    }
    const double bits = (double)shape.width * (double)shape.height * png_get_channels(codec->png, codec->info) * depth;
    return pxf_reader_admit(reader, &shape, bits / 8 / MAX_DEFLATE_RATIO, error);
}

static pxf_status read_header(pxf_reader *reader, pxf_png *codec, pxf_error *error) {
    png_set_read_fn(codec->png, reader, read_bytes);
    png_set_crc_action(codec->png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    /* Text is of no use here, and may inflate to far more than the picture. */
    png_set_keep_unknown_chunks(codec->png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "tEXt\0zTXt\0iTXt\0sPLT", 4);
    png_read_info(codec->png, codec->info);
    /* libpng goes on without a chunk that it has no memory for. */
    if (codec->out_of_memory)
        return pxf_png_fail(codec, error);
    PXF_TRY(admit(reader, codec, error));
    read_metadata(codec, &reader->metadata);
    png_set_expand(codec->png);
    pxf_png_use_host_byte_order(codec->png);
    reader->passes = png_set_interlace_handling(codec->png);
    /* Among the pixels nothing is benign: libpng counts a wrong checksum of the inflated data as such. */
    png_set_benign_errors(codec->png, 0);
    return PXF_OK;
}

static pxf_status open_png(pxf_reader *reader, pxf_error *error) {
    pxf_png *codec = reader->state;
    PXF_TRY(pxf_png_create(codec, false, error));
    PXF_PNG_CATCH(codec, error);
    return read_header(reader, codec, error);
}

static pxf_status read_png_row(pxf_reader *reader, void *row, pxf_error *error) {
    const pxf_png *codec = reader->state;
    PXF_PNG_CATCH(codec, error);
    png_read_row(codec->png, row, NULL);
    return PXF_OK;
}

static pxf_status finish_png(pxf_reader *reader, pxf_error *error) {
    const pxf_png *codec = reader->state;
    PXF_PNG_CATCH(codec, error);
    png_set_benign_errors(codec->png, 1);
    png_read_end(codec->png, NULL);
    return PXF_OK;
}

static void close_png(void *state) {
    pxf_png *codec = state;
    png_destroy_read_struct(&codec->png, &codec->info, NULL);
}

const pxf_decoder pxf_png_decoder = {sizeof(pxf_png), open_png, read_png_row, finish_png, close_png};
