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
    UPRIGHT = 1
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
    reader->stored = *stored;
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
    if (!reader->format->decoder)
        return pxf_fail(error, PXF_ERROR_FILE, "%s files are not supported; pixfuse reads " PXF_FORMATS_READ,
                        reader->format->title);
    return PXF_OK;
}

/* From here on the resolution, too, is that of the upright picture. */
static void describe_upright(pxf_reader *reader) {
    pxf_metadata *metadata = &reader->metadata;
    pxf_resolution *resolution = &metadata->resolution;
    pxf_shape shape = reader->stored;
    if (pxf_orientation_transposes(metadata->orientation)) {
        shape.width = reader->stored.height;
        shape.height = reader->stored.width;
        *resolution = (pxf_resolution){resolution->y, resolution->x, resolution->per_inch};
    }
    reader->info = (pxf_file_info){.format = reader->format->name,
                                   .shape = shape,
                                   .orientation = metadata->orientation,
                                   .dpi_x = resolution->per_inch ? resolution->x : 0,
                                   .dpi_y = resolution->per_inch ? resolution->y : 0,
                                   .icc = metadata->icc,
                                   .icc_bytes = metadata->icc_bytes};
}

static pxf_status read_header(pxf_reader *reader, const char *path, pxf_error *error) {
    PXF_TRY(pxf_source_open(&reader->source, path, error));
    PXF_TRY(identify(reader, error));
    reader->name = strdup(input_name(path));
    reader->state = calloc(1, reader->format->decoder->state_bytes);
    if (!reader->name || !reader->state)
        return pxf_fail_memory(error, "the decoder");
    PXF_TRY(reader->format->decoder->open(reader, error));
    describe_upright(reader);
    return PXF_OK;
}

pxf_status pxf_reader_open(const char *path, const pxf_file_options *options, pxf_reader **reader, pxf_error *error) {
    if (!path || !reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_open needs a path and a place for the reader");
    *reader = malloc(sizeof **reader);
    if (*reader)
        **reader = (pxf_reader){
            .options = pxf_file_options_or_defaults(options), .metadata.orientation = UPRIGHT, .passes = 1};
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
    if (reader->state)
        reader->format->decoder->close(reader->state);
    pxf_source_close(&reader->source);
    free(reader->state);
    free(reader->staging);
    free(reader->name);
    free(reader);
}

/* `rows` is packed, and is the whole picture if there are several passes. */
static pxf_status decode_into(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    for (int32_t pass = 0; pass < reader->passes; pass++)
        for (int64_t y = 0; y < rows->shape.height; y++)
            PXF_TRY(reader->format->decoder->read_row(reader, pxf_image_row(rows, 0, y), error));
    return PXF_OK;
}

static pxf_status read_through_picture(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const bool decoded = reader->staging;
    if (!decoded)
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&reader->stored), "the decoded picture", &reader->staging, error));
    const pxf_image picture = pxf_image_wrap(&reader->stored, reader->staging);
    if (!decoded)
        PXF_TRY(decode_into(reader, &picture, error));
    pxf_copy_upright(&picture, reader->metadata.orientation, reader->next_row, rows);
    return PXF_OK;
}

static pxf_status read_through_row(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const int64_t width = rows->shape.width;
    if (!reader->staging)
        PXF_TRY(pxf_alloc_pixels((size_t)(width * pxf_pixel_bytes(&rows->shape)), "a row", &reader->staging, error));
    for (int64_t y = 0; y < rows->shape.height; y++) {
        PXF_TRY(reader->format->decoder->read_row(reader, reader->staging, error));
        pxf_image_scatter(rows, y * width, width, reader->staging);
    }
    return PXF_OK;
}

static pxf_status read_rows(pxf_reader *reader, const pxf_image *rows, pxf_error *error) {
    const bool packed = pxf_image_rows_packed(rows), whole = rows->shape.height == reader->info.shape.height;
    if (reader->metadata.orientation != UPRIGHT || (reader->passes > 1 && !(packed && whole)))
        PXF_TRY(read_through_picture(reader, rows, error));
    else
        PXF_TRY(packed ? decode_into(reader, rows, error) : read_through_row(reader, rows, error));
    reader->next_row += rows->shape.height;
    if (reader->next_row == reader->info.shape.height && reader->format->decoder->finish)
        return reader->format->decoder->finish(reader, error);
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
        status = read_rows(reader, rows, error);
        reader->failed = status != PXF_OK;
    }
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", reader->name);
    return status;
}
