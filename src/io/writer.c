#include "io/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/reader.h"

enum {
    BAND_BYTES = 256 << 10
};

static pxf_status name_culprit(pxf_status status, const char *path, pxf_error *error) {
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", strcmp(path, "-") ? path : "standard output");
    return status;
}

static pxf_status choose_format(const char *path, const pxf_file_options *options, const pxf_format **format,
                                pxf_error *error) {
    const pxf_format *named = pxf_format_of_path(path), *asked = options ? options->format : NULL;
    *format = asked ? asked : named;
    if (named && asked && named != asked)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the extension says %s, but the format asked for is %s",
                        named->title, asked->title);
    if (!*format)
        return pxf_fail(
            error, PXF_ERROR_ARGUMENT,
            "its extension names no format; change it or give --format; pixfuse writes " PXF_FORMATS_WRITTEN);
    if (!(*format)->name)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s files are not supported; pixfuse writes " PXF_FORMATS_WRITTEN,
                        (*format)->title);
    return options ? pxf_check_compression(*format, options, error) : PXF_OK;
}

pxf_status pxf_file_output_format(const char *path, const pxf_file_options *options, const char **format,
                                  pxf_error *error) {
    if (!path || !format)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_file_output_format needs a path and a place for the format");
    const pxf_format *chosen;
    PXF_TRY(name_culprit(choose_format(path, options, &chosen, error), path, error));
    *format = chosen->name;
    return PXF_OK;
}

static pxf_status prepare(pxf_writer *writer, const char *path, pxf_error *error) {
    PXF_TRY(choose_format(path, &writer->options, &writer->format, error));
    PXF_TRY(pxf_format_load(writer->format, error));
    if (writer->pages > 1 && !(writer->format->holds & PXF_HOLDS_PAGES))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s holds one page, and the input has %" PRId64
                        "; write a .tif, or split the input first, as with tiffsplit",
                        writer->format->title, writer->pages);
    writer->name = strdup(path);
    writer->state = calloc(1, writer->format->encoder->state_bytes + 1);
    return writer->name && writer->state ? PXF_OK : pxf_fail_memory(error, "the encoder");
}

pxf_status pxf_writer_open(const char *path, int64_t pages, const pxf_file_options *options, pxf_writer **writer,
                           pxf_error *error) {
    *writer = malloc(sizeof **writer);
    if (!*writer)
        return name_culprit(pxf_fail_memory(error, "the writer"), path, error);
    **writer = (pxf_writer){.sink = PXF_CLOSED_SINK, .options = pxf_file_options_or_defaults(options), .pages = pages};
    const pxf_status status = prepare(*writer, path, error);
    if (status != PXF_OK) {
        pxf_writer_close(*writer);
        *writer = NULL;
    }
    return name_culprit(status, path, error);
}

static pxf_status start_page(pxf_writer *writer, pxf_error *error) {
    PXF_TRY(pxf_format_check_shape(writer->format, &writer->shape, error));
    PXF_TRY(pxf_metadata_check(&writer->metadata, error));
    if (!writer->page)
        PXF_TRY(pxf_sink_open(&writer->sink, writer->name, writer->format->encoder->seeks, error));
    writer->row_bytes = (size_t)(writer->shape.width * pxf_pixel_bytes(&writer->shape));
    writer->band_rows = pxf_min(pxf_divide_up(BAND_BYTES, (int64_t)writer->row_bytes), writer->shape.height);
    return writer->format->encoder->start_page(writer, error);
}

pxf_status pxf_writer_start_page(pxf_writer *writer, const pxf_shape *shape, const pxf_metadata *origin,
                                 const pxf_changes *changes, pxf_error *error) {
    writer->shape = *shape;
    writer->bilevel = changes->bilevel && shape->channels == 1 && shape->type == PXF_U8;
    pxf_metadata_free(&writer->metadata);
    writer->metadata = (pxf_metadata){0};
    if (origin && !writer->options.strip)
        pxf_metadata_derive(origin, changes, shape, &writer->metadata);
    pxf_bands_release(&writer->queue);
    return name_culprit(start_page(writer, error), writer->name, error);
}

size_t pxf_writer_memory(const pxf_writer *writer) {
    pxf_band_queue queue;
    return writer->encoder_bytes + pxf_bands_plan(writer, &queue);
}

static pxf_status write_rows(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    PXF_TRY(pxf_bands_add(writer, rows, error));
    if (writer->queue.encoded_rows < writer->shape.height)
        return PXF_OK;
    if (writer->format->encoder->finish_page)
        PXF_TRY(writer->format->encoder->finish_page(writer, error));
    return ++writer->page == writer->pages ? pxf_sink_commit(&writer->sink, error) : PXF_OK;
}

pxf_status pxf_writer_write(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    return name_culprit(write_rows(writer, rows, error), writer->name, error);
}

void pxf_writer_close(pxf_writer *writer) {
    if (!writer)
        return;
    if (writer->state && writer->format->encoder->close)
        writer->format->encoder->close(writer->state);
    pxf_bands_release(&writer->queue);
    pxf_metadata_free(&writer->metadata);
    pxf_sink_close(&writer->sink);
    free(writer->state);
    free(writer->name);
    free(writer);
}

/* What is assumed of an image that the caller has made from a file. */
static pxf_changes presumed_changes(const pxf_reader *origin, const pxf_shape *shape) {
    pxf_changes changes = {.keeps = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO, .map = PXF_SAME_PLACES};
    if (origin && shape->width == origin->info.shape.width && shape->height == origin->info.shape.height)
        changes.keeps |= PXF_KEEPS_PLACES;
    if (origin && shape->type == origin->info.shape.type)
        changes.keeps |= PXF_KEEPS_LEVELS;
    return changes;
}

pxf_status pxf_file_write(const char *path, const pxf_image *image, const pxf_reader *origin,
                          const pxf_file_options *options, pxf_error *error) {
    if (!path)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the path to write is NULL");
    PXF_TRY(pxf_image_check(image, "the image to write", error));
    if (image->memory != PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image to write must be in host memory");
    pxf_writer *writer;
    PXF_TRY(pxf_writer_open(path, 1, options, &writer, error));
    const pxf_changes changes = presumed_changes(origin, &image->shape);
    pxf_status status =
        pxf_writer_start_page(writer, &image->shape, origin ? &origin->found.metadata : NULL, &changes, error);
    if (status == PXF_OK)
        status = pxf_writer_write(writer, image, error);
    pxf_writer_close(writer);
    return status;
}
