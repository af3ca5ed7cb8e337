/* Reading JPEG as gray or RGB. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/jpeg_errors.h"
#include "io/reader.h"

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    ICC_MARKER = JPEG_APP0 + 2,
    WHOLE_MARKER = 0xFFFF,
    /* Encoders write about ten. Each one sweeps the whole picture, however few bytes it has. */
    MAX_SCANS = 500
};

typedef struct jpeg_decoder {
    struct jpeg_decompress_struct codec;
    pxf_jpeg_errors errors;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr progress;
    pxf_source *source;
    bool started;
    JOCTET *icc;
    JSAMPROW inks; /* one row of a CMYK file, in libjpeg's memory */
} jpeg_decoder;

static void do_nothing(j_decompress_ptr codec) {
    (void)codec;
}

/* Hands libjpeg all the bytes that wait in the source's buffer. */
static boolean fill_input(j_decompress_ptr codec) {
    jpeg_decoder *jpeg = codec->client_data;
    jpeg->input.bytes_in_buffer = pxf_source_peek(jpeg->source, 1);
    if (!jpeg->input.bytes_in_buffer) {
        pxf_source_fail(jpeg->source, &jpeg->errors.failure);
        longjmp(jpeg->errors.escape, 1);
    }
    jpeg->input.next_input_byte = jpeg->source->buffer + jpeg->source->next;
    jpeg->source->next = jpeg->source->end;
    return TRUE;
}

static void skip_input(j_decompress_ptr codec, long count) {
    struct jpeg_source_mgr *input = codec->src;
    size_t left = count > 0 ? (size_t)count : 0;
    while (left > input->bytes_in_buffer) {
        left -= input->bytes_in_buffer;
        fill_input(codec);
    }
    input->next_input_byte += left;
    input->bytes_in_buffer -= left;
}

static void limit_scans(j_common_ptr codec) {
    jpeg_decoder *jpeg = codec->client_data;
    if (jpeg->codec.input_scan_number <= MAX_SCANS)
        return;
    pxf_error_set(&jpeg->errors.failure, PXF_ERROR_FILE, "the JPEG has more than %d scans", MAX_SCANS);
    longjmp(jpeg->errors.escape, 1);
}

static void read_metadata(jpeg_decoder *jpeg, pxf_metadata *metadata) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    /* JFIF cannot leave the density out, so 1:1 without a unit stands for none. */
    if (codec->X_density && codec->Y_density && (codec->density_unit || codec->X_density != codec->Y_density)) {
        const double scale = codec->density_unit == 2 ? PXF_CM_PER_INCH : 1;
        metadata->resolution =
            (pxf_resolution){codec->X_density * scale, codec->Y_density * scale, codec->density_unit != 0};
    }
    static const char exif[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->marker == EXIF_MARKER && marker->data_length > sizeof exif &&
            memcmp(marker->data, exif, sizeof exif) == 0) {
            pxf_exif_read(marker->data + sizeof exif, marker->data_length - sizeof exif, metadata);
            break;
        }
    /* A profile of inks says nothing about the RGB that they become. */
    unsigned icc_bytes;
    if (codec->out_color_space != JCS_CMYK && jpeg_read_icc_profile(codec, &jpeg->icc, &icc_bytes)) {
        metadata->icc = jpeg->icc;
        metadata->icc_bytes = icc_bytes;
    }
}

/* Huffman coding spends at least a bit on each block. Arithmetic coding has no such floor. */
static double least_bytes(const struct jpeg_decompress_struct *codec) {
    double blocks = 0;
    for (int c = 0; c < codec->num_components; c++)
        blocks += (double)codec->comp_info[c].width_in_blocks * codec->comp_info[c].height_in_blocks;
    return codec->arith_code ? 0 : blocks / 8;
}

static pxf_status read_header(pxf_reader *reader, jpeg_decoder *jpeg, pxf_error *error) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    jpeg_create_decompress(codec);
    jpeg->input =
        (struct jpeg_source_mgr){NULL, 0, do_nothing, fill_input, skip_input, jpeg_resync_to_restart, do_nothing};
    jpeg->progress.progress_monitor = limit_scans;
    codec->src = &jpeg->input;
    codec->progress = &jpeg->progress;
    jpeg_save_markers(codec, EXIF_MARKER, WHOLE_MARKER);
    jpeg_save_markers(codec, ICC_MARKER, WHOLE_MARKER);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space == JCS_UNKNOWN)
        return pxf_fail(error, PXF_ERROR_FILE, "the JPEG has %d components; gray, colour and CMYK can be read",
                        codec->num_components);
    read_metadata(jpeg, &reader->metadata);

    /* What libjpeg has not used yet goes back, to count as the rest of the file. */
    jpeg->source->next -= jpeg->input.bytes_in_buffer;
    jpeg->input.bytes_in_buffer = 0;
    const pxf_shape shape =
        pxf_shape_of(codec->image_width, codec->image_height, codec->num_components == 1 ? 1 : 3, PXF_U8);
    return pxf_reader_admit(reader, &shape, least_bytes(codec), error);
}

static pxf_status open_jpeg(pxf_reader *reader, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    jpeg->source = &reader->source;
    jpeg->codec.err = pxf_jpeg_errors_init(&jpeg->errors);
    jpeg->codec.client_data = jpeg;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    return read_header(reader, jpeg, error);
}

/* JPEG files hold inks inverted, as Photoshop wrote them: 255 is none. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, size_t width) {
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++)
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
}

static void decode_row(jpeg_decoder *jpeg, JSAMPROW row) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    /* Not before the first row, as this decodes the whole of a progressive file. */
    if (!jpeg->started) {
        jpeg->started = true;
        jpeg_start_decompress(codec);
        if (codec->out_color_space == JCS_CMYK)
            jpeg->inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->output_width, 1)[0];
    }
    jpeg_read_scanlines(codec, jpeg->inks ? &jpeg->inks : &row, 1);
    if (jpeg->inks)
        inks_to_rgb(jpeg->inks, row, codec->output_width);
}

static pxf_status read_jpeg_row(pxf_reader *reader, void *row, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    decode_row(jpeg, row);
    return PXF_OK;
}

static pxf_status finish_jpeg(pxf_reader *reader, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    jpeg_finish_decompress(&jpeg->codec);
    return PXF_OK;
}

static void close_jpeg(void *state) {
    jpeg_decoder *jpeg = state;
    jpeg_destroy_decompress(&jpeg->codec);
    free(jpeg->icc);
}

const pxf_decoder pxf_jpeg_decoder = {sizeof(jpeg_decoder), open_jpeg, read_jpeg_row, finish_jpeg, close_jpeg};
