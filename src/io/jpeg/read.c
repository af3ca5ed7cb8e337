/* Reading JPEG as gray or RGB. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/jpeg/split.h"
#include "io/reader.h"

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    ICC_MARKER = JPEG_APP0 + 2,
    WHOLE_MARKER = 0xFFFF,
    /* Encoders write about ten. Each one sweeps the whole picture, however few bytes it has. */
    MAX_SCANS = 500,
    /* Arithmetic coding can hold a blank picture of any size in a few bytes, and reads on past the end of its data
     * without complaint. Beyond so many blocks it is held to a byte for every 64. */
    FREE_ARITHMETIC_BLOCKS = 1 << 19
};

typedef struct jpeg_decoder {
    struct jpeg_decompress_struct codec; /* first, so that callbacks find the rest */
    pxf_jpeg_errors errors;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr progress;
    pxf_source *source;
    pxf_jpeg_split *split; /* or NULL */
    JSAMPROW inks;         /* one row of a CMYK file, in libjpeg's memory */
} jpeg_decoder;

static void do_nothing(j_decompress_ptr codec) {
    (void)codec;
}

/* Hands libjpeg all the bytes that wait in the source's buffer. */
static boolean fill_input(j_decompress_ptr codec) {
    jpeg_decoder *jpeg = (jpeg_decoder *)codec;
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
    jpeg_decoder *jpeg = (jpeg_decoder *)codec;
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
            pxf_exif_read(marker->data, marker->data_length, metadata);
            break;
        }
    /* A profile of inks says nothing about the RGB that they become. */
    JOCTET *icc = NULL;
    unsigned icc_bytes;
    if (codec->out_color_space != JCS_CMYK && jpeg_read_icc_profile(codec, &icc, &icc_bytes)) {
        metadata->colour.icc.size = 0;
        pxf_bytes_append(&metadata->colour.icc, icc, icc_bytes);
    }
    free(icc);
}

static double block_count(const struct jpeg_decompress_struct *codec) {
    double blocks = 0;
    for (int c = 0; c < codec->num_components; c++)
        blocks += (double)codec->comp_info[c].width_in_blocks * codec->comp_info[c].height_in_blocks;
    return blocks;
}

/* Huffman coding spends at least a bit on each block. */
static double least_bytes(const struct jpeg_decompress_struct *codec) {
    return codec->arith_code ? fmax(0, block_count(codec) - FREE_ARITHMETIC_BLOCKS) / 64 : block_count(codec) / 8;
}

/* With several scans libjpeg keeps every coefficient, and otherwise a few rows of blocks. */
static void estimate_memory(struct jpeg_decompress_struct *codec, pxf_page *page) {
    page->decoder_bytes = (size_t)codec->image_width * (size_t)codec->num_components * 4 * DCTSIZE;
    if (jpeg_has_multiple_scans(codec)) {
        page->decoder_bytes += (size_t)block_count(codec) * sizeof(JBLOCK);
        page->whole = codec->progressive_mode ? "it is progressive" : "its channels come one after another";
    }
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
    read_metadata(jpeg, &reader->found.metadata);
    estimate_memory(codec, &reader->found);

    /* What libjpeg has not used yet goes back, to count as the rest of the file. */
    jpeg->source->next -= jpeg->input.bytes_in_buffer;
    jpeg->input.bytes_in_buffer = 0;
    reader->found.helper_bytes = pxf_jpeg_split_bytes(codec, jpeg->source);
    const pxf_shape shape =
        pxf_shape_of(codec->image_width, codec->image_height, codec->num_components == 1 ? 1 : 3, PXF_U8);
    return pxf_reader_admit(reader, &shape, least_bytes(codec), error);
}

static pxf_status open_jpeg(pxf_reader *reader, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    jpeg->source = &reader->source;
    jpeg->codec.err = pxf_jpeg_errors_init(&jpeg->errors);
    PXF_JPEG_CATCH(&jpeg->errors, error);
    return read_header(reader, jpeg, error);
}

/* JPEG files hold inks inverted, as Photoshop wrote them: 255 is none. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, size_t width) {
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++)
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
}

/* Not before the first row, as this decodes the whole of a progressive file. */
static pxf_status start_decoding(const pxf_reader *reader, jpeg_decoder *jpeg, pxf_error *error) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    if (codec->out_color_space == JCS_CMYK)
        jpeg->inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->image_width, 1)[0];
    if (reader->has_helper && reader->found.helper_bytes)
        jpeg->split = pxf_jpeg_split_start(codec, jpeg->source);
    if (!jpeg->split)
        jpeg_start_decompress(codec);
    return PXF_OK;
}

static pxf_status decode_row(jpeg_decoder *jpeg, JSAMPROW row, pxf_error *error) {
    PXF_JPEG_CATCH(&jpeg->errors, error);
    jpeg_read_scanlines(&jpeg->codec, &row, 1);
    return PXF_OK;
}

static pxf_status read_jpeg_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    if (y == 0)
        PXF_TRY(start_decoding(reader, jpeg, error));
    JSAMPROW decoded = jpeg->inks ? jpeg->inks : row;
    PXF_TRY(jpeg->split ? pxf_jpeg_split_read_row(jpeg->split, decoded, error) : decode_row(jpeg, decoded, error));
    if (jpeg->inks)
        inks_to_rgb(jpeg->inks, row, (size_t)reader->found.stored.width);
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
    pxf_jpeg_split_close(jpeg->split);
    jpeg_destroy_decompress(&jpeg->codec);
}

const pxf_decoder pxf_jpeg_decoder = {.state_bytes = sizeof(jpeg_decoder),
                                      .open = open_jpeg,
                                      .read_row = read_jpeg_row,
                                      .finish = finish_jpeg,
                                      .close = close_jpeg};
