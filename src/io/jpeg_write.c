/* Writing baseline JPEG. */
#include <math.h>

#include "io/jpeg_errors.h"
#include "io/writer.h"

enum {
    /* Above this quality, halving the colour's resolution would lose more than quantising does. */
    MAX_SUBSAMPLED_QUALITY = 95,
    MAX_ICC_BYTES = 255 * 65519
};

typedef struct jpeg_encoder {
    struct jpeg_compress_struct codec;
    pxf_jpeg_errors errors;
    struct jpeg_destination_mgr output;
    pxf_sink *sink;
    JOCTET buffer[16 << 10];
} jpeg_encoder;

static void reset_output(j_compress_ptr codec) {
    jpeg_encoder *jpeg = codec->client_data;
    jpeg->output.next_output_byte = jpeg->buffer;
    jpeg->output.free_in_buffer = sizeof jpeg->buffer;
}

static void drain(j_compress_ptr codec, size_t unused) {
    jpeg_encoder *jpeg = codec->client_data;
    if (pxf_sink_write(jpeg->sink, jpeg->buffer, sizeof jpeg->buffer - unused, &jpeg->errors.failure) != PXF_OK)
        longjmp(jpeg->errors.escape, 1);
    reset_output(codec);
}

static boolean drain_all(j_compress_ptr codec) {
    drain(codec, 0);
    return TRUE;
}

static void drain_rest(j_compress_ptr codec) {
    drain(codec, codec->dest->free_in_buffer);
}

/* JFIF holds whole numbers only, so the unit is whichever loses less. */
static void set_density(j_compress_ptr codec, const pxf_resolution *resolution) {
    const bool per_cm = resolution->per_inch &&
                        fabs(remainder(resolution->x, PXF_CM_PER_INCH)) + 0.02 < fabs(remainder(resolution->x, 1));
    const double scale = per_cm ? PXF_CM_PER_INCH : 1;
    const double x = round(resolution->x / scale), y = round(resolution->y / scale);
    if (fmin(x, y) < 1 || fmax(x, y) > UINT16_MAX)
        return;
    codec->density_unit = (UINT8)(resolution->per_inch + per_cm);
    codec->X_density = (UINT16)x;
    codec->Y_density = (UINT16)y;
}

static void write_header(const pxf_writer *writer, jpeg_encoder *jpeg) {
    j_compress_ptr codec = &jpeg->codec;
    jpeg_create_compress(codec);
    jpeg->output = (struct jpeg_destination_mgr){NULL, 0, reset_output, drain_all, drain_rest};
    codec->dest = &jpeg->output;
    codec->image_width = (JDIMENSION)writer->shape.width;
    codec->image_height = (JDIMENSION)writer->shape.height;
    codec->input_components = writer->shape.channels;
    codec->in_color_space = writer->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, writer->options.quality, TRUE);
    if (writer->options.quality > MAX_SUBSAMPLED_QUALITY)
        codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    set_density(codec, &writer->metadata.resolution);
    jpeg_start_compress(codec, TRUE);
    if (writer->metadata.icc && writer->metadata.icc_bytes <= MAX_ICC_BYTES)
        jpeg_write_icc_profile(codec, writer->metadata.icc, (unsigned)writer->metadata.icc_bytes);
}

static pxf_status open_jpeg(pxf_writer *writer, pxf_error *error) {
    jpeg_encoder *jpeg = writer->state;
    jpeg->sink = &writer->sink;
    jpeg->codec.err = pxf_jpeg_errors_init(&jpeg->errors);
    jpeg->codec.client_data = jpeg;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    write_header(writer, jpeg);
    return PXF_OK;
}

static pxf_status write_jpeg_row(pxf_writer *writer, const void *row, pxf_error *error) {
    jpeg_encoder *jpeg = writer->state;
    JSAMPROW samples = (JSAMPROW)row;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    jpeg_write_scanlines(&jpeg->codec, &samples, 1);
    return PXF_OK;
}

static pxf_status finish_jpeg(pxf_writer *writer, pxf_error *error) {
    jpeg_encoder *jpeg = writer->state;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    jpeg_finish_compress(&jpeg->codec);
    return PXF_OK;
}

static void close_jpeg(void *state) {
    jpeg_destroy_compress(&((jpeg_encoder *)state)->codec);
}

const pxf_encoder pxf_jpeg_encoder = {sizeof(jpeg_encoder), open_jpeg, write_jpeg_row, finish_jpeg, close_jpeg};
