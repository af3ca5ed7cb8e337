#include "io/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/metadata/warped.h"

enum {
    BAND_BYTES = 256 << 10
};

static const char *output_name(const char *path) {
    return !path ? "the encoded image" : strcmp(path, "-") ? path : "standard output";
}

static pxf_status name_culprit(pxf_status status, const char *name, pxf_error *error) {
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", name);
    return status;
}

static pxf_status choose_format(const char *path, const pxf_file_options *options, const pxf_format **format,
                                pxf_error *error) {
    const pxf_format *named = path ? pxf_format_of_path(path) : NULL, *asked = options ? options->format : NULL;
    *format = asked ? asked : named;
    if (named && asked && named != asked)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the extension says %s, but the format asked for is %s",
                        named->title, asked->title);
    if (!*format)
        return pxf_fail(
            error, PXF_ERROR_ARGUMENT,
            "its extension names no format; change it or give --format; pixfuse writes " PXF_FORMATS_WRITTEN);
    if (!(*format)->holds)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "writing %s files is not supported; pixfuse writes " PXF_FORMATS_WRITTEN, (*format)->title);
    return options ? pxf_check_compression(*format, options, error) : PXF_OK;
}

pxf_status pxf_file_output_format(const char *path, const pxf_file_options *options, const char **format,
                                  pxf_error *error) {
    if (!path || !format)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_file_output_format needs a path and a place for the format");
    const pxf_format *chosen;
    PXF_TRY(name_culprit(choose_format(path, options, &chosen, error), output_name(path), error));
    *format = chosen->name;
    return PXF_OK;
}

void pxf_options_prepare_for(const char *path, pxf_file_options *options) {
    const pxf_format *format;
    options->drops_profile =
        choose_format(path, options, &format, NULL) == PXF_OK && !(format->holds & PXF_HOLDS_PROFILE);
}

static bool replaces_origin(const pxf_writer *writer) {
    struct stat input, output;
    return writer->origin && writer->path && writer->origin->source.descriptor >= 0 &&
           fstat(writer->origin->source.descriptor, &input) == 0 && stat(writer->path, &output) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static pxf_status prepare(pxf_writer *writer, pxf_error *error) {
    PXF_TRY(choose_format(writer->path, &writer->options, &writer->format, error));
    PXF_TRY(pxf_format_load(writer->format, error));
    if (writer->pages > 1 && !(writer->format->holds & PXF_HOLDS_PAGES) && writer->grids)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s holds one page, and the result has %" PRId64
                        "; write a .tif, or split them with {page} in the output's name",
                        writer->format->title, writer->pages);
    if (writer->pages > 1 && !(writer->format->holds & PXF_HOLDS_PAGES))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s holds one page, and the input has %" PRId64
                        "; write a .tif, pick one with --pages, or split them with {page} in the output's name",
                        writer->format->title, writer->pages);
    writer->replaces_origin = replaces_origin(writer);
    /* The output will be the only copy of the input's private data, so none is dropped. */
    if (writer->replaces_origin)
        writer->options.keep = PXF_PRIVATE_ALL;
    writer->state = calloc(1, writer->format->encoder->state_bytes + 1);
    return writer->state ? PXF_OK : pxf_fail_memory(error, "the encoder");
}

pxf_status pxf_writer_open(const pxf_writing *writing, const pxf_file_options *options, pxf_writer **writer,
                           pxf_error *error) {
    const char *name = output_name(writing->path);
    *writer = malloc(sizeof **writer);
    if (!*writer)
        return name_culprit(pxf_fail_memory(error, "the writer"), name, error);
    **writer = (pxf_writer){.sink = PXF_CLOSED_SINK,
                            .options = pxf_file_options_or_defaults(options),
                            .pages = writing->pages,
                            .path = writing->path,
                            .name = name,
                            .origin = writing->origin,
                            .picked = writing->picked,
                            .grids = writing->grids,
                            .given = writing->given};
    (*writer)->sink.memory = writing->memory;
    const pxf_status status = prepare(*writer, error);
    if (status != PXF_OK) {
        pxf_writer_close(*writer);
        *writer = NULL;
    }
    return name_culprit(status, name, error);
}

/* A table that only shows measured values may go. Classes would lose their colours, unless their numbers were asked
 * for. */
static pxf_status fit_palette(pxf_writer *writer, pxf_error *error) {
    pxf_meaning *meaning = &writer->changes.meaning;
    const unsigned holds = writer->format->holds;
    const bool bytes = writer->shape.type == PXF_U8 && writer->shape.channels == 1;
    const bool compression_suits =
        writer->options.compression != PXF_COMPRESSION_JPEG && writer->options.compression != PXF_COMPRESSION_GROUP4;
    if (!meaning->palette || (holds & PXF_HOLDS_PALETTE && (holds & PXF_HOLDS_BANDS ? compression_suits : bytes)))
        return PXF_OK;
    if (meaning->classes && !writer->options.raw && !writer->given)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "this %s has no place for the palette of the image's classes; end the pipeline with 'rgb' for "
                        "their colours, give --raw for their numbers, or write a lossless TIFF",
                        writer->format->title);
    meaning->palette = NULL;
    meaning->palette_size = 0;
    return PXF_OK;
}

bool pxf_is_given_place(const pxf_writer *writer) {
    const pxf_meaning *given = writer->given;
    /* The origin's own meaning says where that lies, and not the image. */
    if (!given || writer->options.strip || (writer->origin && given == writer->origin->info.meaning))
        return false;
    const double *t = given->ground.transform;
    return t[0] * t[4] != t[1] * t[3];
}

/* The origin's keys may say more of the same reference system, or be all that can name it. */
static void take_given_place(const pxf_writer *writer, pxf_tags *tags) {
    const pxf_ground *ground = &writer->given->ground;
    if (writer->origin && (!ground->system || ground->system == writer->origin->found.meaning.ground.system))
        pxf_geotiff_copy_place(&writer->origin->found.metadata.tags, tags);
    pxf_geotiff_set_transform(tags, ground->transform);
    char code[32];
    snprintf(code, sizeof code, "EPSG:%d", ground->system);
    if (ground->system > 0)
        pxf_geotiff_set_system(tags, code);
}

static bool is_named_file(const pxf_writer *writer) {
    return writer->path && strcmp(writer->path, "-") != 0;
}

static pxf_status keep_for_sidecars(pxf_writer *writer, pxf_error *error) {
    static const int32_t names[] = {PXF_TAG_GDAL_METADATA, PXF_TAG_RPC};
    const pxf_tags *tags = &writer->metadata.tags;
    pxf_geotiff_copy_place(tags, &writer->place);
    for (size_t i = 0; i < PXF_COUNT(names); i++) {
        const pxf_tag *tag = pxf_tags_find(tags, names[i]);
        if (tag)
            pxf_tags_set(&writer->place, tag->name, tag->type, tag->count, tag->values);
    }
    if (is_named_file(writer) && !(writer->format->holds & PXF_HOLDS_BANDS) && pxf_geotiff_system_needs_keys(tags))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "the input's reference system has no EPSG code, and only a GeoTIFF can describe it; write a "
                        "TIFF, or give --strip to write the pixels alone");
    return PXF_OK;
}

static pxf_status derive_metadata(pxf_writer *writer, pxf_error *error) {
    pxf_metadata *metadata = &writer->metadata;
    pxf_metadata_free(metadata);
    *metadata = (pxf_metadata){0};
    if (writer->origin && !writer->options.strip) {
        PXF_TRY(pxf_check_warping(writer->origin, &writer->changes, error));
        pxf_metadata_derive(&writer->origin->found.metadata, &writer->changes, &writer->shape, writer->options.keep,
                            metadata);
        if (writer->format->holds & PXF_HOLDS_BANDS || is_named_file(writer))
            PXF_TRY(pxf_geo_derive(&metadata->tags, &writer->changes, &writer->shape, error));
    }
    if (pxf_is_given_place(writer))
        take_given_place(writer, &metadata->tags);
    if (!writer->page)
        PXF_TRY(keep_for_sidecars(writer, error));
    metadata->tags.failed |= writer->place.failed;
    if (writer->gdal_metadata)
        pxf_tags_set(&metadata->tags, PXF_TAG_GDAL_METADATA, PXF_TAG_TEXT, strlen(writer->gdal_metadata) + 1,
                     writer->gdal_metadata);
    writer->gdal_metadata = NULL;
    if (writer->origin)
        PXF_TRY(pxf_colour_derive(writer, error));
    PXF_TRY(pxf_stack_derive(writer, error));
    return pxf_metadata_check(metadata, error);
}

static pxf_status start_page(pxf_writer *writer, pxf_error *error) {
    PXF_TRY(pxf_format_check_shape(writer->format, &writer->shape, error));
    PXF_TRY(fit_palette(writer, error));
    PXF_TRY(derive_metadata(writer, error));
    if (!writer->page && writer->path)
        PXF_TRY(pxf_sink_open(&writer->sink, writer->path, writer->format->encoder->seeks, error));
    writer->row_bytes = (size_t)(writer->shape.width * pxf_pixel_bytes(&writer->shape));
    writer->band_rows = pxf_min(pxf_divide_up(BAND_BYTES, (int64_t)writer->row_bytes), writer->shape.height);
    PXF_TRY(pxf_missing_start_page(writer, error));
    return writer->format->encoder->start_page(writer, error);
}

pxf_status pxf_writer_start_page(pxf_writer *writer, const pxf_shape *shape, const pxf_changes *changes,
                                 pxf_error *error) {
    writer->shape = *shape;
    writer->shape.channels -= changes->meaning.mask_channels;
    writer->changes = *changes;
    writer->bilevel =
        changes->meaning.bilevel && !changes->meaning.palette && writer->shape.channels == 1 && shape->type == PXF_U8;
    pxf_bands_release(&writer->queue);
    return name_culprit(start_page(writer, error), writer->name, error);
}

size_t pxf_writer_memory(const pxf_writer *writer) {
    pxf_band_queue queue;
    return writer->encoder_bytes + pxf_bands_plan(writer, &queue) +
           (writer->mask.file ? pxf_writer_memory(writer->mask.file) : 0);
}

static pxf_status finish_page(pxf_writer *writer, pxf_error *error) {
    if (writer->format->encoder->finish_page)
        PXF_TRY(writer->format->encoder->finish_page(writer, error));
    return ++writer->page == writer->pages ? pxf_commit_with_sidecars(writer, error) : PXF_OK;
}

static pxf_status write_rows(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    if (writer->takes_rows)
        PXF_TRY(writer->format->encoder->take_rows(writer, rows, error));
    else
        PXF_TRY(writer->mask.planes ? pxf_missing_write_apart(writer, rows, error)
                                    : pxf_bands_add(writer, rows, error));
    return writer->queue.encoded_rows < writer->shape.height ? PXF_OK : finish_page(writer, error);
}

pxf_status pxf_writer_write(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    return name_culprit(write_rows(writer, rows, error), writer->name, error);
}

static pxf_status write_coded(pxf_writer *writer, const pxf_bytes *header, const pxf_bytes *data, pxf_error *error) {
    PXF_TRY(pxf_check_interrupt(error));
    PXF_TRY(pxf_sink_write(&writer->sink, header->data, header->size, error));
    PXF_TRY(pxf_sink_write(&writer->sink, data->data, data->size, error));
    return finish_page(writer, error);
}

pxf_status pxf_writer_write_coded(pxf_writer *writer, const pxf_bytes *header, const pxf_bytes *data,
                                  pxf_error *error) {
    return name_culprit(write_coded(writer, header, data, error), writer->name, error);
}

void pxf_writer_close(pxf_writer *writer) {
    if (!writer)
        return;
    if (writer->state && writer->format->encoder->close)
        writer->format->encoder->close(writer->state);
    pxf_bands_release(&writer->queue);
    pxf_metadata_free(&writer->metadata);
    pxf_mask_writing_free(&writer->mask);
    pxf_tags_free(&writer->place);
    pxf_stack_free(&writer->stack);
    pxf_sink_close(&writer->sink);
    free(writer->state);
    free(writer);
}
