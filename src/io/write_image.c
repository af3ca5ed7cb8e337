/* Writing an image that the caller has made, whole. What was done to it since it was read can only be presumed. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/writer.h"

/* Whether the image is of u8, and has no sample but 0 and 255. Most other images fail this in their first row. */
static bool is_black_and_white(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    if (shape->type != PXF_U8)
        return false;
    for (int64_t n = 0; n < shape->batch; n++)
        for (int64_t y = 0; y < shape->height; y++)
            for (int32_t c = 0; c < shape->channels; c++) {
                const uint8_t *row = (const uint8_t *)pxf_image_row(image, n, y) + c * image->stride_channel;
                uint8_t gray = 0;
                for (int64_t x = 0; x < shape->width; x++)
                    gray |= (uint8_t)(row[x * image->stride_x] + 1) >> 1;
                if (gray)
                    return false;
            }
    return true;
}

/* Without its mask channels. */
static pxf_image samples_of(const pxf_image *image, const pxf_meaning *meaning) {
    pxf_image samples = *image;
    samples.shape.channels -= meaning ? meaning->mask_channels : 0;
    return samples;
}

static pxf_changes presumed_changes(const pxf_reader *origin, const pxf_meaning *meaning, const pxf_image *given) {
    const pxf_shape *was = origin ? &origin->info.shape : NULL;
    const bool as_read = was && given->shape.channels == was->channels && given->shape.type == was->type;
    const pxf_image samples = samples_of(given, meaning || !as_read ? meaning : origin->info.meaning),
                    *image = &samples;
    const pxf_shape *shape = &image->shape;
    const bool same_channels = was && shape->channels == origin->found.stored.channels;
    const bool same_type = was && shape->type == was->type;
    /* The samples decide, since they may have changed after the meaning was made. */
    const bool black_and_white =
        origin && (shape->channels == 1 || origin->info.meaning->bands) && is_black_and_white(image);
    /* Such as `threshold` makes. It is no longer in the origin's units. */
    const bool mask = black_and_white && !origin->info.meaning->bilevel && !origin->info.meaning->classes;
    const bool presumed = !meaning && same_channels && same_type && !mask;
    pxf_changes changes = pxf_no_changes(presumed ? origin->info.meaning : meaning);
    changes.keeps = mask ? 0 : PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | (same_type ? PXF_KEEPS_LEVELS : 0);
    if (was && shape->width == was->width && shape->height == was->height && !origin->found.meaning.reduction.factor)
        changes.keeps |= PXF_KEEPS_PLACES;
    if (changes.meaning.classes)
        changes.keeps |= PXF_KEEPS_VALUES;
    for (int32_t c = 0; !same_channels && c < shape->channels; c++)
        changes.channels[c] = -1;
    if (!meaning && origin) {
        changes.meaning.bands = origin->info.meaning->bands;
        const bool holds =
            same_type || (shape->type == PXF_F32 && pxf_type_holds(PXF_F32, origin->info.meaning->nodata));
        changes.meaning.has_nodata = origin->info.meaning->has_nodata && holds && !mask;
        changes.meaning.nodata = origin->info.meaning->nodata;
    }
    changes.meaning.mask_channels = given->shape.channels - shape->channels;
    changes.meaning.bilevel = black_and_white && origin->info.meaning->bilevel;
    return changes;
}

/* A row at a time, since the image is the caller's. */
static pxf_status write_as_srgb(pxf_writer *writer, const pxf_image *page, const pxf_colour_transform *transform,
                                pxf_error *error) {
    pxf_shape shape = page->shape;
    shape.height = 1;
    void *pixels;
    PXF_TRY(pxf_alloc_pixels(2 * pxf_shape_bytes(&shape), "a row", &pixels, error));
    void *colours = (char *)pixels + pxf_shape_bytes(&shape);
    const pxf_image row = pxf_image_wrap(&shape, pixels), samples = samples_of(&row, &writer->changes.meaning);
    pxf_status status = PXF_OK;
    for (int64_t y = 0; status == PXF_OK && y < page->shape.height; y++) {
        pxf_image_gather(page, y * shape.width, shape.width, pixels);
        pxf_image_gather(&samples, 0, shape.width, colours);
        pxf_colour_convert(transform, colours, colours, shape.width);
        pxf_image_scatter(&samples, 0, shape.width, colours);
        status = pxf_writer_write(writer, &row, error);
    }
    free(pixels);
    return status;
}

static pxf_status write_pages(pxf_writer *writer, const pxf_image *image, pxf_error *error) {
    pxf_image page = *image;
    page.shape.batch = 1;
    pxf_changes changes = presumed_changes(writer->origin, writer->given, image);
    const bool is_elsewhere =
        writer->origin && pxf_is_given_place(writer) && !pxf_same_ground(writer->given, writer->origin->info.meaning);
    if (writer->options.moved || is_elsewhere)
        changes.keeps &= ~(unsigned)PXF_KEEPS_PLACES;
    const pxf_image samples = samples_of(&page, &changes.meaning);
    pxf_colour_transform *to_srgb = NULL;
    pxf_file_options options = writer->options;
    options.srgb = false;
    pxf_options_prepare_for(writer->path, &options);
    pxf_status status = PXF_OK;
    if (writer->origin && changes.keeps & PXF_KEEPS_COLOURS && pxf_type_has_white(page.shape.type))
        status = pxf_colour_transform_for(writer->origin, &options, &samples.shape, &to_srgb, error);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", writer->name);
    for (int64_t n = 0; status == PXF_OK && n < image->shape.batch; n++) {
        page.offset = image->offset + pxf_stack_next_page(writer) * image->stride_batch;
        status = pxf_writer_start_page(writer, &page.shape, &changes, error);
        if (status == PXF_OK)
            status = to_srgb ? write_as_srgb(writer, &page, to_srgb, error) : pxf_writer_write(writer, &page, error);
    }
    pxf_colour_transform_destroy(to_srgb);
    return status;
}

static pxf_status check_image(const pxf_image *image, const pxf_meaning *meaning, pxf_error *error) {
    PXF_TRY(pxf_image_check(image, "the image to write", error));
    if (image->memory != PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image to write must be in host memory");
    PXF_TRY(pxf_meaning_check(meaning, &image->shape, error));
    if (meaning && meaning->axis_count && pxf_meaning_pages(meaning) != image->shape.batch)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the axes describe %" PRId64 " pages, but there are %" PRId64,
                        pxf_meaning_pages(meaning), image->shape.batch);
    return PXF_OK;
}

/* Completes `writing` with the pages. As many as the origin has are presumed to be those, and one to be its present. */
static pxf_status write_image(pxf_writing writing, const pxf_image *image, const pxf_file_options *options,
                              pxf_error *error) {
    PXF_TRY(check_image(image, writing.given, error));
    writing.pages = image->shape.batch;
    int64_t *all = NULL;
    if (writing.origin && writing.pages == 1) {
        writing.picked = &writing.origin->page;
    } else if (writing.origin && writing.pages == writing.origin->info.pages) {
        PXF_TRY(pxf_file_options_pick_pages(NULL, writing.pages, &all, &writing.pages, error));
        writing.picked = all;
    }
    pxf_writer *writer;
    pxf_status status = pxf_writer_open(&writing, options, &writer, error);
    if (status == PXF_OK)
        status = write_pages(writer, image, error);
    pxf_writer_close(writer);
    free(all);
    return status;
}

pxf_status pxf_file_write_with(const char *path, const pxf_image *image, const pxf_meaning *meaning,
                               const pxf_reader *origin, const pxf_file_options *options, pxf_error *error) {
    if (!path)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the path to write is NULL");
    return write_image((pxf_writing){.path = path, .origin = origin, .given = meaning}, image, options, error);
}

pxf_status pxf_file_write(const char *path, const pxf_image *image, const pxf_reader *origin,
                          const pxf_file_options *options, pxf_error *error) {
    PXF_TRY(pxf_image_check(image, "the image to write", error));
    if (image->shape.batch > 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "a file holds one image, not a batch; pxf_file_write_with writes pages");
    return pxf_file_write_with(path, image, NULL, origin, options, error);
}

pxf_status pxf_file_encode(const pxf_image *image, const pxf_meaning *meaning, const pxf_reader *origin,
                           const pxf_file_options *options, void **bytes, size_t *size, pxf_error *error) {
    if (!bytes || !size || !options || !options->format)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_file_encode needs options with a format, and places for the bytes and their number");
    pxf_bytes file = {0};
    const pxf_status status =
        write_image((pxf_writing){.memory = &file, .origin = origin, .given = meaning}, image, options, error);
    if (status != PXF_OK)
        pxf_bytes_free(&file);
    *bytes = file.data;
    *size = file.size;
    return status;
}
