/* What reading has in common for all formats: limits, strips, layouts and turning the picture upright. */
#include "io/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/upright.h"

enum {
    UPRIGHT = 1,
    CODEC_BYTES = 512 << 10 /* buffers and tables that any decoder may have */
};

static const char *input_name(const char *path) {
    return strcmp(path, "-") ? path : "standard input";
}

static const pxf_format *sniff(pxf_source *source) {
    const size_t length = pxf_source_peek(source, PXF_SIGNATURE_BYTES);
    return pxf_format_of_content(source->buffer, length);
}

bool pxf_file_is_image(const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return false;
    if (pxf_format_of_path(path))
        return true;
    pxf_source source;
    /* A read that fails counts as a yes, so that the file is tried and reported instead of passed over. */
    const bool recognised = pxf_source_open(&source, path, NULL) == PXF_OK && (sniff(&source) || source.failure);
    pxf_source_close(&source);
    return recognised;
}

pxf_status pxf_reader_admit(pxf_reader *reader, const pxf_shape *stored, double least_bytes, pxf_error *error) {
    if (pxf_shape_check(stored, "its picture", error) != PXF_OK) {
        if (error)
            error->status = PXF_ERROR_FILE;
        return PXF_ERROR_FILE;
    }
    if (stored->width * stored->height > reader->options.max_pixels)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "it has %" PRId64 "x%" PRId64 " pixels, more than the limit of %" PRId64 " (--max-pixels)",
                        stored->width, stored->height, reader->options.max_pixels);
    if (!pxf_source_may_hold(&reader->source, (uint64_t)least_bytes))
        return reader->source.failure ? pxf_source_fail(&reader->source, error)
                                      : pxf_fail(error, PXF_ERROR_FILE,
                                                 "the file is truncated or corrupt: it is too short for the %" PRId64
                                                 "x%" PRId64 " pixels that its header claims",
                                                 stored->width, stored->height);
    reader->found.stored = *stored;
    return PXF_OK;
}

static pxf_status identify(pxf_reader *reader, pxf_error *error) {
    reader->format = sniff(&reader->source);
    if (reader->source.failure)
        return pxf_source_fail(&reader->source, error);
    if (!reader->source.end)
        return pxf_fail(error, PXF_ERROR_FILE, "the file is empty");
    if (!reader->format)
        return pxf_fail(error, PXF_ERROR_FILE, "it is not an image in a known format; pixfuse reads " PXF_FORMATS_READ);
    if (!reader->format->name)
        return pxf_fail(error, PXF_ERROR_FILE, "%s files are not supported; pixfuse reads " PXF_FORMATS_READ,
                        reader->format->title);
    return pxf_format_load(reader->format, error);
}

static void describe_upright(pxf_reader *reader) {
    pxf_metadata *metadata = &reader->found.metadata;
    const pxf_resolution *resolution = &metadata->resolution;
    pxf_shape shape = reader->found.stored;
    if (pxf_orientation_transposes(metadata->orientation)) {
        shape.width = reader->found.stored.height;
        shape.height = reader->found.stored.width;
    }
    const pxf_picture_map map = pxf_orientation_map(metadata->orientation, &reader->found.stored);
    pxf_metadata_move(metadata, &map, &shape);
    reader->info = (pxf_file_info){.format = reader->format->name,
                                   .shape = shape,
                                   .orientation = metadata->orientation,
                                   .dpi_x = resolution->per_inch ? resolution->x : 0,
                                   .dpi_y = resolution->per_inch ? resolution->y : 0,
                                   .icc = metadata->icc.size ? metadata->icc.data : NULL,
                                   .icc_bytes = metadata->icc.size,
                                   .pages = pxf_max(1, (int64_t)(reader->page_offsets.size / sizeof(uint64_t)))};
}

static pxf_status open_page(pxf_reader *reader, pxf_error *error) {
    reader->found = (pxf_page){.metadata.orientation = UPRIGHT};
    reader->state = calloc(1, reader->format->decoder->state_bytes);
    if (!reader->state)
        return pxf_fail_memory(error, "the decoder");
    PXF_TRY(reader->format->decoder->open(reader, error));
    describe_upright(reader);
    return pxf_metadata_check(&reader->found.metadata, error);
}

static void close_page(pxf_reader *reader) {
    if (reader->state && reader->format->decoder->close)
        reader->format->decoder->close(reader->state);
    pxf_metadata_free(&reader->found.metadata);
    free(reader->state);
    free(reader->row);
    free(reader->picture);
    reader->state = reader->row = reader->picture = NULL;
    reader->info.icc = NULL;
    reader->info.icc_bytes = 0;
}

static pxf_status read_header(pxf_reader *reader, const char *path, pxf_error *error) {
    PXF_TRY(pxf_source_open(&reader->source, path, error));
    PXF_TRY(identify(reader, error));
    reader->name = strdup(input_name(path));
    if (!reader->name)
        return pxf_fail_memory(error, "the reader");
    if (reader->format->decoder->seeks)
        PXF_TRY(pxf_source_make_seekable(&reader->source, error));
    return open_page(reader, error);
}

pxf_status pxf_reader_open(const char *path, const pxf_file_options *options, pxf_reader **reader, pxf_error *error) {
    if (!path || !reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_open needs a path and a place for the reader");
    *reader = malloc(sizeof **reader);
    if (*reader)
        **reader = (pxf_reader){.options = pxf_file_options_or_defaults(options)};
    const pxf_status status = *reader ? read_header(*reader, path, error) : pxf_fail_memory(error, "the reader");
    if (status != PXF_OK) {
        pxf_error_prefix(error, "%s: ", input_name(path));
        pxf_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

const pxf_file_info *pxf_reader_get_info(const pxf_reader *reader) {
    return reader ? &reader->info : NULL;
}

void pxf_reader_close(pxf_reader *reader) {
    if (!reader)
        return;
    close_page(reader);
    pxf_source_close(&reader->source);
    pxf_bytes_free(&reader->page_offsets);
    free(reader->name);
    free(reader);
}

pxf_status pxf_reader_blame(const pxf_reader *reader, pxf_status status, pxf_error *error) {
    if (status != PXF_OK && reader->info.pages > 1)
        pxf_error_prefix(error, "page %" PRId64 ": ", reader->page + 1);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", reader->name);
    return status;
}

static pxf_status reopen(pxf_reader *reader, int64_t page, pxf_error *error) {
    const bool same = page == reader->page && !reader->failed;
    const pxf_shape before = reader->info.shape;
    const bool at_hand = same && (reader->picture || !reader->next_row);
    reader->next_row = 0;
    if (at_hand)
        return PXF_OK;
    close_page(reader);
    reader->page = page;
    if (reader->source.unread < 0)
        return pxf_fail(error, PXF_ERROR_FILE, "a pipe cannot be read again");
    if (!pxf_source_seek(&reader->source, 0))
        return pxf_source_fail(&reader->source, error);
    if (sniff(&reader->source) == reader->format) {
        PXF_TRY(open_page(reader, error));
        if (!same || pxf_shape_equal(&before, &reader->info.shape))
            return PXF_OK;
    }
    return pxf_fail(error, PXF_ERROR_FILE, "the file has changed while it was being read");
}

pxf_status pxf_reader_economise(pxf_reader *reader, pxf_error *error) {
    if (reader->options.memory == 1 || !reader->format->decoder->seeks)
        return PXF_OK;
    reader->options.memory = 1;
    reader->failed = true; /* so that the page is opened anew */
    const pxf_status status = reopen(reader, reader->page, error);
    reader->failed = status != PXF_OK;
    return status;
}

pxf_status pxf_reader_start_page(pxf_reader *reader, int64_t page, pxf_error *error) {
    if (!reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the reader is NULL");
    if (page < 0 || page >= reader->info.pages)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s: its pages go from 0 to %" PRId64 ", not to %" PRId64,
                        reader->name, reader->info.pages - 1, page);
    const pxf_status status = reopen(reader, page, error);
    reader->failed = status != PXF_OK;
    return pxf_reader_blame(reader, status, error);
}

static size_t row_bytes(const pxf_page *page) {
    return (size_t)(page->stored.width * pxf_pixel_bytes(&page->stored));
}

static bool needs_picture(const pxf_page *page, bool in_strips) {
    return page->metadata.orientation != UPRIGHT || (page->at_once && in_strips);
}

size_t pxf_reader_memory(const pxf_reader *reader, bool in_strips, const char **why) {
    const pxf_page *page = &reader->found;
    if (why)
        *why = page->metadata.orientation != UPRIGHT ? "it is stored turned or mirrored" : page->whole;
    return CODEC_BYTES + reader->source.capacity + page->metadata.icc.size + page->decoder_bytes +
           (needs_picture(page, in_strips) ? pxf_shape_bytes(&page->stored) : row_bytes(page));
}

/* `rows` is packed, and is the whole picture if that is decoded at once. */
static pxf_status decode_into(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const pxf_decoder *decoder = reader->format->decoder;
    if (reader->found.at_once)
        PXF_TRY(decoder->read_picture(reader, rows, error));
    else
        for (int64_t y = 0; y < rows->shape.height; y++)
            PXF_TRY(decoder->read_row(reader, reader->next_row + y, pxf_image_row(rows, 0, y), error));
    const bool ended = reader->next_row + rows->shape.height == reader->found.stored.height;
    return ended && decoder->finish ? decoder->finish(reader, error) : PXF_OK;
}

static pxf_status read_through_picture(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const pxf_shape *stored = &reader->found.stored;
    const bool decoded = reader->picture;
    if (!decoded)
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(stored), "the decoded picture", &reader->picture, error));
    const pxf_image picture = pxf_image_wrap(stored, reader->picture);
    if (!decoded)
        PXF_TRY(decode_into(reader, &picture, error));
    pxf_copy_upright(&picture, reader->found.metadata.orientation, reader->next_row, rows);
    return PXF_OK;
}

static pxf_status read_through_row(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (!reader->row)
        PXF_TRY(pxf_alloc_pixels(row_bytes(&reader->found), "a row", &reader->row, error));
    pxf_image row = pxf_image_wrap(&rows->shape, reader->row);
    row.shape.height = 1;
    for (int64_t y = 0; y < rows->shape.height; y++, reader->next_row++) {
        PXF_TRY(decode_into(reader, &row, error));
        pxf_image_scatter(rows, y * row.shape.width, row.shape.width, reader->row);
    }
    return PXF_OK;
}

static pxf_status read_rows(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const bool packed = pxf_image_rows_packed(rows), whole = rows->shape.height == reader->info.shape.height;
    const bool direct = packed && whole && rows->stride_y >= (int64_t)row_bytes(&reader->found);
    if (reader->picture || needs_picture(&reader->found, !direct))
        PXF_TRY(read_through_picture(reader, rows, error));
    else if (packed)
        PXF_TRY(decode_into(reader, rows, error));
    else
        return read_through_row(reader, rows, error);
    reader->next_row += rows->shape.height;
    return PXF_OK;
}

static pxf_status check_rows(const pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (reader->failed)
        return pxf_fail(error, PXF_ERROR_FILE, "an earlier read has failed");
    PXF_TRY(pxf_image_check(rows, "the image to read into", error));
    pxf_shape expected = reader->info.shape;
    const int64_t rows_left = expected.height - reader->next_row;
    expected.height = rows->shape.height;
    if (rows->memory != PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image to read into must be in host memory");
    if (!pxf_shape_equal(&expected, &rows->shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the file is %s, but the image to read into is %s",
                        pxf_shape_describe(&reader->info.shape).chars, pxf_shape_describe(&rows->shape).chars);
    if (rows->shape.height > rows_left)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%" PRId64 " rows were asked for, but %" PRId64 " are left",
                        rows->shape.height, rows_left);
    return PXF_OK;
}

pxf_status pxf_reader_read(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    if (!reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the reader is NULL");
    pxf_status status = check_rows(reader, rows, error);
    if (status == PXF_OK) {
        pxf_source_forget(&reader->source);
        status = read_rows(reader, rows, error);
        reader->failed = status != PXF_OK;
    }
    return pxf_reader_blame(reader, status, error);
}
