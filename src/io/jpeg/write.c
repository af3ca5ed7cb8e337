/* Writing baseline JPEG. libjpeg encodes each band as a picture of its own, with the same tables, and restart markers
 * join them. The coefficients are those that one pass would give. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/jpeg/coding.h"
#include "io/jpeg/segments.h"

enum {
    /* Above this quality, halving the colour's resolution would lose more than quantising does. */
    MAX_SUBSAMPLED_QUALITY = 95,
    MAX_ICC_BYTES = 255 * 65519,
    UNIT_ROWS = 2 * DCTSIZE, /* a multiple of the height of any unit of blocks */
    OUTPUT_STEP = 32 << 10,
    START_OF_FRAME = 0xC0,
    START_OF_SCAN = 0xDA,
    RESTART_MARKERS = 8
};

/* Only mozjpeg has this, and may stand in for libjpeg-turbo at run time. By default it fits scans and tables to each
 * picture. Its "fastest" profile does as libjpeg-turbo. */
#ifndef JPEG_C_PARAM_SUPPORTED
__attribute__((weak)) void jpeg_c_set_int_param(j_compress_ptr codec, unsigned parameter, int value);
#endif

static void choose_baseline(j_compress_ptr codec) {
    const unsigned profile = 0xE9918625;
    const int fastest = 0x2AEA5CB4;
#ifndef JPEG_C_PARAM_SUPPORTED
    if (!jpeg_c_set_int_param)
        return;
#endif
    jpeg_c_set_int_param(codec, profile, fastest);
}

typedef struct band_codec {
    struct jpeg_compress_struct codec;
    pxf_jpeg_errors errors;
    struct jpeg_destination_mgr output;
    pxf_bytes *coded;
} band_codec;

static void extend_output(j_compress_ptr codec) {
    band_codec *jpeg = codec->client_data;
    jpeg->output.next_output_byte = pxf_bytes_extend(jpeg->coded, OUTPUT_STEP);
    jpeg->output.free_in_buffer = OUTPUT_STEP;
    if (jpeg->output.next_output_byte)
        return;
    pxf_bytes_check(jpeg->coded, "the encoder", &jpeg->errors.failure);
    longjmp(jpeg->errors.escape, 1);
}

static boolean continue_output(j_compress_ptr codec) {
    extend_output(codec);
    return TRUE;
}

static void end_output(j_compress_ptr codec) {
    ((band_codec *)codec->client_data)->coded->size -= codec->dest->free_in_buffer;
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

static void set_up(const pxf_writer *writer, const pxf_band *band, j_compress_ptr codec) {
    codec->image_width = (JDIMENSION)writer->shape.width;
    codec->image_height = (JDIMENSION)band->height;
    codec->input_components = writer->shape.channels;
    codec->in_color_space = writer->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    choose_baseline(codec);
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, pxf_quality_of(&writer->options), TRUE);
    if (pxf_quality_of(&writer->options) > MAX_SUBSAMPLED_QUALITY)
        codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    if (writer->band_rows < writer->shape.height)
        codec->restart_in_rows = (int)writer->band_rows / (DCTSIZE * codec->comp_info[0].v_samp_factor);
    set_density(codec, &writer->metadata.resolution);
}

/* A segment is 0xFF, its marker, and its length from there on. */
static size_t segment_size(const uint8_t *segment) {
    return 2 + pxf_load_integer(segment + 2, 2, true);
}

static void write_metadata(const pxf_writer *writer, j_compress_ptr codec) {
    const pxf_bytes *segments = writer->state, *icc = &writer->metadata.colour.icc;
    for (size_t at = 0; at < segments->size; at += segment_size(segments->data + at)) {
        const uint8_t *segment = segments->data + at;
        jpeg_write_marker(codec, segment[1], segment + 4, (unsigned)segment_size(segment) - 4);
    }
    if (icc->size && icc->size <= MAX_ICC_BYTES)
        jpeg_write_icc_profile(codec, icc->data, (unsigned)icc->size);
}

static void compress_rows(const pxf_band *band, j_compress_ptr codec) {
    while (codec->next_scanline < codec->image_height) {
        JSAMPROW rows[UNIT_ROWS];
        const int64_t count = pxf_min(UNIT_ROWS, band->height - codec->next_scanline);
        for (int64_t i = 0; i < count; i++)
            rows[i] = (JSAMPROW)pxf_band_row(band, codec->next_scanline + i);
        jpeg_write_scanlines(codec, rows, (JDIMENSION)count);
    }
}

static void copy_huffman_table(const JHUFF_TBL *from, pxf_jpeg_huffman_table *to) {
    memcpy(to->counts, from->bits + 1, sizeof to->counts);
    memcpy(to->symbols, from->huffval, sizeof to->symbols);
}

/* libjpeg writes the end of the header when it is first given rows, however few. */
static void end_header(const pxf_writer *writer, j_compress_ptr codec, pxf_jpeg_coding *coding) {
    jpeg_write_scanlines(codec, &(JSAMPROW){NULL}, 0);
    end_output(codec);
    coding->subsampled = codec->comp_info[0].v_samp_factor > 1;
    coding->band_rows = writer->band_rows;
    for (int t = 0; t < 2; t++) {
        memcpy(coding->tables[t].quantisation, codec->quant_tbl_ptrs[t]->quantval,
               sizeof coding->tables[t].quantisation);
        copy_huffman_table(codec->dc_huff_tbl_ptrs[t], &coding->tables[t].dc);
        copy_huffman_table(codec->ac_huff_tbl_ptrs[t], &coding->tables[t].ac);
    }
}

static pxf_status compress(const pxf_writer *writer, const pxf_band *band, band_codec *jpeg, pxf_jpeg_coding *coding,
                           pxf_error *error) {
    PXF_JPEG_CATCH(&jpeg->errors, error);
    jpeg_create_compress(&jpeg->codec);
    jpeg->codec.dest = &jpeg->output;
    set_up(writer, band, &jpeg->codec);
    jpeg_start_compress(&jpeg->codec, TRUE);
    if (!band->first_row)
        write_metadata(writer, &jpeg->codec);
    if (coding) {
        end_header(writer, &jpeg->codec, coding);
        return PXF_OK;
    }
    compress_rows(band, &jpeg->codec);
    jpeg_finish_compress(&jpeg->codec);
    return PXF_OK;
}

/* With `coding`, this fills that and stops before the scan. */
static pxf_status run_codec(const pxf_writer *writer, const pxf_band *band, pxf_bytes *coded, pxf_jpeg_coding *coding,
                            pxf_error *error) {
    band_codec jpeg = {.output = {NULL, 0, extend_output, continue_output, end_output}, .coded = coded};
    jpeg.codec.err = pxf_jpeg_errors_init(&jpeg.errors);
    jpeg.codec.client_data = &jpeg;
    const pxf_status status = compress(writer, band, &jpeg, coding, error);
    jpeg_destroy_compress(&jpeg.codec);
    return status;
}

static pxf_status encode_jpeg(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    return run_codec(writer, band, &band->coded, NULL, error);
}

pxf_status pxf_jpeg_make_header(const pxf_writer *writer, pxf_bytes *header, pxf_jpeg_coding *coding,
                                pxf_error *error) {
    return run_codec(writer, &(pxf_band){.height = writer->shape.height}, header, coding, error);
}

/* NULL if the header has none. */
static uint8_t *find_segment(const pxf_bytes *picture, uint8_t marker) {
    for (size_t at = 2; at + 4 <= picture->size && picture->data[at] == 0xFF; at += segment_size(picture->data + at))
        if (picture->data[at + 1] == marker)
            return picture->data + at;
    return NULL;
}

/* The first band gives the header. The marker that ends each but the last becomes a restart marker. */
static pxf_status put_jpeg(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    uint8_t *start = band->coded.data, *end = start + band->coded.size;
    uint8_t *frame = find_segment(&band->coded, START_OF_FRAME), *scan = find_segment(&band->coded, START_OF_SCAN);
    if (!frame || !scan)
        return pxf_fail(error, PXF_ERROR_FILE, "this libjpeg does not write baseline JPEG; use libjpeg-turbo");
    if (band->first_row)
        start = scan + segment_size(scan);
    else
        pxf_store_integer(frame + 5, (uint64_t)writer->shape.height, 2, true);
    if (band->first_row + band->height < writer->shape.height)
        end[-1] = (uint8_t)(JPEG_RST0 + band->first_row / writer->band_rows % RESTART_MARKERS);
    return pxf_sink_write(&writer->sink, start, (size_t)(end - start), error);
}

static pxf_status start_jpeg(pxf_writer *writer, pxf_error *error) {
    /* A restart interval has at most 65535 units, which a band of one column would pass before it is full. */
    const int64_t most_rows = UINT16_MAX / pxf_divide_up(writer->shape.width, DCTSIZE) / 2 * UNIT_ROWS;
    writer->band_rows = pxf_min(pxf_round_up(2 * writer->band_rows, UNIT_ROWS), most_rows);
    return pxf_jpeg_make_segments(&writer->metadata, writer->state, error);
}

static void close_jpeg(void *state) {
    pxf_bytes_free(state);
}

const pxf_encoder pxf_jpeg_encoder = {.state_bytes = sizeof(pxf_bytes),
                                      .start_page = start_jpeg,
                                      .encode = encode_jpeg,
                                      .put = put_jpeg,
                                      .close = close_jpeg};
