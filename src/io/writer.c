#include "io/writer.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/reader.h"

enum {
    ICC_HEADER_BYTES = 128,
    ICC_COLOUR_SPACE_AT = 16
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
    if (!(*format)->encoder)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s files are not supported; pixfuse writes " PXF_FORMATS_WRITTEN,
                        (*format)->title);
    return PXF_OK;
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

/* What of the origin's metadata holds for a picture of this shape. */
static pxf_metadata still_true(const pxf_reader *origin, const pxf_shape *shape) {
    pxf_metadata kept = {.orientation = 1};
    if (!origin)
        return kept;
    const pxf_metadata *known = &origin->metadata;
    if (shape->width == origin->info.shape.width && shape->height == origin->info.shape.height)
        kept.resolution = known->resolution;
    const char *colour_space = shape->channels - shape->has_alpha == 1 ? "GRAY" : "RGB ";
    if (known->icc_bytes >= ICC_HEADER_BYTES && memcmp(known->icc + ICC_COLOUR_SPACE_AT, colour_space, 4) == 0) {
        kept.icc = known->icc;
        kept.icc_bytes = known->icc_bytes;
    }
    return kept;
}

static pxf_status write_header(pxf_writer *writer, const char *path, pxf_error *error) {
    PXF_TRY(choose_format(path, &writer->options, &writer->format, error));
    PXF_TRY(pxf_format_check_shape(writer->format, &writer->shape, error));
    writer->name = strdup(path);
    writer->state = calloc(1, writer->format->encoder->state_bytes);
    if (!writer->name || !writer->state)
        return pxf_fail_memory(error, "the encoder");
    PXF_TRY(pxf_sink_open(&writer->sink, path, error));
    return writer->format->encoder->open(writer, error);
}

pxf_status pxf_writer_open(const char *path, const pxf_shape *shape, const pxf_reader *origin,
                           const pxf_file_options *options, pxf_writer **writer, pxf_error *error) {
    *writer = malloc(sizeof **writer);
    if (!*writer)
        return name_culprit(pxf_fail_memory(error, "the writer"), path, error);
    **writer = (pxf_writer){.sink.descriptor = -1,
                            .options = pxf_file_options_or_defaults(options),
                            .shape = *shape,
                            .metadata = still_true(origin, shape)};
    const pxf_status status = write_header(*writer, path, error);
    if (status != PXF_OK) {
        pxf_writer_close(*writer);
        *writer = NULL;
    }
    return name_culprit(status, path, error);
}

static pxf_status write_rows(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    const pxf_encoder *encoder = writer->format->encoder;
    const int64_t width = rows->shape.width;
    const bool packed = pxf_image_rows_packed(rows);
    if (!packed && !writer->staging)
        PXF_TRY(pxf_alloc_pixels((size_t)(width * pxf_pixel_bytes(&rows->shape)), "a row", &writer->staging, error));
    for (int64_t y = 0; y < rows->shape.height; y++, writer->next_row++) {
        if (!packed)
            pxf_image_gather(rows, y * width, width, writer->staging);
        PXF_TRY(encoder->write_row(writer, packed ? pxf_image_row(rows, 0, y) : writer->staging, error));
    }
    if (writer->next_row < writer->shape.height)
        return PXF_OK;
    if (encoder->finish)
        PXF_TRY(encoder->finish(writer, error));
    return pxf_sink_commit(&writer->sink, error);
}

pxf_status pxf_writer_write(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    return name_culprit(write_rows(writer, rows, error), writer->name, error);
}

void pxf_writer_close(pxf_writer *writer) {
    if (!writer)
        return;
    if (writer->state)
        writer->format->encoder->close(writer->state);
    pxf_sink_close(&writer->sink);
    free(writer->state);
    free(writer->staging);
    free(writer->name);
    free(writer);
}

pxf_status pxf_file_write(const char *path, const pxf_image *image, const pxf_reader *origin,
                          const pxf_file_options *options, pxf_error *error) {
    if (!path)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the path to write is NULL");
    PXF_TRY(pxf_image_check(image, "the image to write", error));
    if (image->memory != PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image to write must be in host memory");
    pxf_writer *writer;
    PXF_TRY(pxf_writer_open(path, &image->shape, origin, options, &writer, error));
    const pxf_status status = pxf_writer_write(writer, image, error);
    pxf_writer_close(writer);
    return status;
}
