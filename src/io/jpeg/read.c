/* Reading JPEG as gray or RGB. */
#include <math.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/jpeg/crop.h"
#include "io/jpeg/segments.h"
#include "io/jpeg/strays.h"
#include "io/reader.h"

#include <jerror.h>

enum {
    MAX_RECORDED_BYTES = 8 << 20,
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
    pxf_region wanted;    /* of the stored picture */
    int64_t first_column; /* of the rows that libjpeg gives */
    JSAMPROW inks;        /* one row of a CMYK file, in libjpeg's memory */
    pxf_colour_transform *from_inks;
    int64_t scan_start; /* where in a regular file the coded data starts */
    bool records;       /* a pipe's coded data, while it is small, in case there are stray bytes to judge */
    pxf_bytes coded;
} jpeg_decoder;

static void do_nothing(j_decompress_ptr codec) {
    (void)codec;
}

/* Hands libjpeg all the bytes that wait in the source's buffer. At the file's end it gets the marker that should have
 * come, and warns if it wanted more. Arithmetic decoding does not. */
static boolean fill_input(j_decompress_ptr codec) {
    static const JOCTET end_of_image[] = {0xFF, JPEG_EOI};
    jpeg_decoder *jpeg = (jpeg_decoder *)codec;
    const size_t count = pxf_source_peek(jpeg->source, 1);
    if (!count) {
        const pxf_status status = pxf_source_fail(jpeg->source, &jpeg->errors.failure);
        if (jpeg->source->failure || status != PXF_ERROR_FILE || jpeg->errors.input_ended || codec->arith_code)
            longjmp(jpeg->errors.escape, 1);
        jpeg->errors.input_ended = true;
    }
    jpeg->input.next_input_byte = count ? jpeg->source->buffer + jpeg->source->next : end_of_image;
    jpeg->input.bytes_in_buffer = count ? count : sizeof end_of_image;
    jpeg->source->next = jpeg->source->end;
    jpeg->records &= jpeg->coded.size + count <= MAX_RECORDED_BYTES;
    if (jpeg->records)
        pxf_bytes_append(&jpeg->coded, jpeg->input.next_input_byte, count);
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

static void watch_progress(j_common_ptr codec) {
    jpeg_decoder *jpeg = (jpeg_decoder *)codec;
    if (jpeg->codec.progressive_mode && pxf_check_interrupt(&jpeg->errors.failure) != PXF_OK)
        longjmp(jpeg->errors.escape, 1);
    if (jpeg->codec.input_scan_number <= MAX_SCANS)
        return;
    pxf_error_set(&jpeg->errors.failure, PXF_ERROR_FILE, "the JPEG has more than %d scans", MAX_SCANS);
    longjmp(jpeg->errors.escape, 1);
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

/* A lossless file, which libjpeg-turbo 3 reads, has single samples in their place. */
static bool has_blocks(j_decompress_ptr codec) {
    return codec->total_iMCU_rows == pxf_divide_up(codec->image_height, (int64_t)DCTSIZE * codec->max_v_samp_factor);
}

/* Inks are stored inverted, as Photoshop does it. Other programs assume so with or without Adobe's marker. */
static pxf_status open_colour(pxf_reader *reader, jpeg_decoder *jpeg, pxf_error *error) {
    if (jpeg->codec.jpeg_color_space == JCS_YCbCr)
        reader->found.stored_model = "YCbCr";
    if (jpeg->codec.out_color_space != JCS_CMYK)
        return PXF_OK;
    reader->found.stored_model = "CMYK";
    const pxf_stored_colour inks = {.model = PXF_CMYK_INVERTED, .type = PXF_U8};
    return pxf_colour_transform_from(reader, &inks, &jpeg->from_inks, error);
}

static pxf_status read_header(pxf_reader *reader, jpeg_decoder *jpeg, pxf_error *error) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    jpeg_create_decompress(codec);
    jpeg->input =
        (struct jpeg_source_mgr){NULL, 0, do_nothing, fill_input, skip_input, jpeg_resync_to_restart, do_nothing};
    jpeg->progress.progress_monitor = watch_progress;
    codec->src = &jpeg->input;
    codec->progress = &jpeg->progress;
    pxf_jpeg_save_segments(codec);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space == JCS_UNKNOWN)
        return pxf_fail(error, PXF_ERROR_FILE, "the JPEG has %d components; gray, colour and CMYK can be read",
                        codec->num_components);
    /* libjpeg-turbo 3 accepts the header of any. */
    if (codec->data_precision != BITS_IN_JSAMPLE)
        ERREXIT1(codec, JERR_BAD_PRECISION, codec->data_precision);
    pxf_jpeg_read_segments(codec, &reader->found.metadata);
    PXF_TRY(open_colour(reader, jpeg, error));
    estimate_memory(codec, &reader->found);

    /* What libjpeg has not used yet goes back, to count as the rest of the file. */
    if (jpeg->errors.input_ended)
        return pxf_jpeg_fail(&jpeg->errors, error);
    jpeg->source->next -= jpeg->input.bytes_in_buffer;
    jpeg->input.bytes_in_buffer = 0;
    jpeg->records = jpeg->source->unread < 0;
    jpeg->scan_start = jpeg->records ? 0 : pxf_source_place(jpeg->source);
    if (jpeg->records)
        reader->found.decoder_bytes += (size_t)fmin(block_count(codec) * DCTSIZE2, MAX_RECORDED_BYTES);
    if (reader->options.tolerant)
        jpeg->errors.tolerant = reader;
    reader->found.most_reduction = has_blocks(codec) ? DCTSIZE : 1;
    /* What libjpeg makes up in place of missing scans depends on blocks further away. */
    reader->found.crops = has_blocks(codec) && !reader->options.tolerant && pxf_jpeg_can_crop(codec);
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

/* Of a file of several scans, once they are read. A component gets its table with its first. */
static bool lacks_scans(const struct jpeg_decompress_struct *codec) {
    for (int c = 0; c < codec->num_components; c++) {
        if (!codec->comp_info[c].quant_table)
            return true;
        for (int k = 0; codec->progressive_mode && k < DCTSIZE2; k++)
            if (codec->coef_bits[c][k])
                return true;
    }
    return false;
}

/* Not before the first row, as this decodes the whole of a progressive file. */
static pxf_status start_decoding(pxf_reader *reader, jpeg_decoder *jpeg, pxf_error *error) {
    struct jpeg_decompress_struct *codec = &jpeg->codec;
    PXF_JPEG_CATCH(&jpeg->errors, error);
    if (codec->out_color_space == JCS_CMYK)
        jpeg->inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->image_width, 1)[0];
    codec->scale_denom = (unsigned)pxf_max(reader->found.meaning.reduction.factor, 1);
    jpeg_start_decompress(codec);
    jpeg->wanted = pxf_reader_stored_region(reader);
    if (jpeg->wanted.y || jpeg->wanted.width < codec->output_width)
        jpeg->first_column = pxf_jpeg_start_crop(codec, &jpeg->wanted);
    if (!lacks_scans(codec))
        return PXF_OK;
    if (!jpeg->errors.input_ended)
        pxf_error_set(&jpeg->errors.failure, PXF_ERROR_FILE, "corrupt JPEG: some of its scans are missing");
    return pxf_reader_tolerate(reader, &jpeg->errors.failure, error);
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
    if (y < jpeg->wanted.y || y >= jpeg->wanted.y + jpeg->wanted.height)
        return PXF_OK;
    JSAMPROW pixels = (JSAMPROW)row + jpeg->first_column * reader->found.stored.channels;
    PXF_TRY(decode_row(jpeg, jpeg->inks ? jpeg->inks : pixels, error));
    if (jpeg->inks)
        pxf_colour_convert(jpeg->from_inks, jpeg->inks, pixels, jpeg->codec.output_width);
    return PXF_OK;
}

static pxf_status skip_rest(jpeg_decoder *jpeg, pxf_error *error) {
    PXF_JPEG_CATCH(&jpeg->errors, error);
    pxf_jpeg_skip_rest(&jpeg->codec);
    return PXF_OK;
}

static pxf_status read_to_end(jpeg_decoder *jpeg, pxf_error *error) {
    PXF_JPEG_CATCH(&jpeg->errors, error);
    while (!jpeg_input_complete(&jpeg->codec))
        jpeg_consume_input(&jpeg->codec);
    return PXF_OK;
}

static pxf_status judge_strays(jpeg_decoder *jpeg, const pxf_jpeg_scan *scan, pxf_error *error) {
    pxf_source *source = jpeg->source;
    const size_t size = jpeg->scan_start ? (size_t)(pxf_source_place(source) - jpeg->scan_start) : 0;
    uint8_t *room = pxf_bytes_extend(&jpeg->coded, size);
    PXF_TRY(pxf_bytes_check(&jpeg->coded, "the JPEG file", error));
    if (size && !pxf_source_read_at(source, jpeg->scan_start, room, size))
        return pxf_source_fail(source, error);
    if (!size && !jpeg->records)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "the JPEG has stray bytes, which may mean damage; to have them checked, give it as a file");
    if (pxf_jpeg_strays_are_harmless(scan, &jpeg->coded, jpeg->errors.skipped))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt JPEG: its coded data does not end where its pixels do");
}

/* Once all rows have been decoded, what follows matters only if it shows that they were decoded wrongly. */
static pxf_status finish_jpeg(pxf_reader *reader, pxf_error *error) {
    jpeg_decoder *jpeg = reader->state;
    PXF_TRY(skip_rest(jpeg, error));
    pxf_jpeg_scan scan;
    pxf_jpeg_describe_scan(&jpeg->codec, &scan);
    const pxf_status status = read_to_end(jpeg, error);
    if (status != PXF_OK && (status != PXF_ERROR_FILE || jpeg->source->failure || !scan.blocks))
        return status;
    return status != PXF_OK || jpeg->errors.skipped ? judge_strays(jpeg, &scan, error) : PXF_OK;
}

static void close_jpeg(void *state) {
    jpeg_decoder *jpeg = state;
    jpeg_destroy_decompress(&jpeg->codec);
    pxf_colour_transform_destroy(jpeg->from_inks);
    pxf_bytes_free(&jpeg->coded);
}

const pxf_decoder pxf_jpeg_decoder = {.state_bytes = sizeof(jpeg_decoder),
                                      .open = open_jpeg,
                                      .read_row = read_jpeg_row,
                                      .finish = finish_jpeg,
                                      .close = close_jpeg};
