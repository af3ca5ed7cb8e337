/* Parting the rows that a writer is given into samples and their mask. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/writer.h"

enum {
    /* A row of samples, and as much room each for the mask in the samples' type, as bytes, and for more planes of
     * those. */
    ROW_COUNT = 4,
    PER_DATASET = 2 /* GDAL's flag for one mask that serves all bands */
};

static bool has_own_mask(const pxf_writer *writer) {
    return writer->format->encoder->take_rows != NULL;
}

bool pxf_writes_nodata(const pxf_writer *writer) {
    return writer->changes.meaning.has_nodata && !writer->mask.planes;
}

/* Whether the samples are read back as they were given, and the value can be told: in a TIFF's tag or an .aux.xml. */
static bool keeps_nodata(const pxf_writer *writer) {
    if (has_own_mask(writer))
        return writer->options.compression != PXF_COMPRESSION_JPEG;
    return writer->format->holds & (PXF_HOLDS_U16 | PXF_HOLDS_F32) && !writer->bilevel &&
           !writer->changes.meaning.palette && writer->sink.target;
}

/* Gray comes back from a WebP as RGB, so the mask of gray and alpha needs four planes. */
static int32_t planes_in_file(const pxf_writer *writer) {
    return writer->mask.planes == 2 && pxf_format_is(writer->format, "webp") ? 4 : writer->mask.planes;
}

static void repeat_gray(uint8_t *valid, int64_t width) {
    for (int64_t x = width; x-- > 0;) {
        const uint8_t gray = valid[2 * x], alpha = valid[2 * x + 1];
        memcpy(valid + 4 * x, (uint8_t[]){gray, gray, gray, alpha}, 4);
    }
}

/* GDAL takes a .msk file for a mask only if it has flags for each band. */
static pxf_status start_file(pxf_writer *writer, pxf_error *error) {
    pxf_mask_writing *mask = &writer->mask;
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.format = pxf_format_of_extension("tif");
    options.threads = 1;
    PXF_TRY(pxf_writer_open(&(pxf_writing){.memory = &mask->content, .pages = 1}, &options, &mask->file, error));
    pxf_text flags = {0};
    pxf_text_append(&flags, "<GDALMetadata>\n");
    for (int32_t band = 1; band <= pxf_max(writer->shape.channels, 4); band++)
        pxf_text_append(&flags, "  <Item name=\"INTERNAL_MASK_FLAGS_%d\">%d</Item>\n", band,
                        mask->planes == 1 ? PER_DATASET : 0);
    pxf_text_append(&flags, "</GDALMetadata>\n");
    const pxf_shape shape = pxf_shape_of(writer->shape.width, writer->shape.height, planes_in_file(writer), PXF_U8);
    const pxf_changes changes = pxf_no_changes(&(pxf_meaning){.bands = true});
    mask->file->gdal_metadata = flags.chars;
    const pxf_status status =
        flags.failed ? pxf_fail_memory(error, "the mask") : pxf_writer_start_page(mask->file, &shape, &changes, error);
    pxf_text_free(&flags);
    return status;
}

pxf_status pxf_missing_start_page(pxf_writer *writer, pxf_error *error) {
    pxf_mask_writing *mask = &writer->mask;
    const pxf_meaning *meaning = &writer->changes.meaning;
    pxf_mask_writing_free(mask);
    mask->planes = meaning->has_nodata && !keeps_nodata(writer) ? writer->shape.channels : meaning->mask_channels;
    if (!mask->planes)
        return PXF_OK;
    PXF_TRY(pxf_alloc_pixels(ROW_COUNT * writer->row_bytes, "the mask's rows", (void **)&mask->rows, error));
    return has_own_mask(writer) || !writer->sink.target ? PXF_OK : start_file(writer, error);
}

static void narrow(const void *restrict channels, int64_t count, pxf_type type, uint8_t *restrict valid) {
    const size_t size = pxf_type_size(type);
    /* The sign of a float's 0 does not count. */
    const int shift = pxf_is_float_type(type);
    for (int64_t i = 0; size == 1 && i < count; i++)
        valid[i] = ((const uint8_t *)channels)[i] ? UINT8_MAX : 0;
    for (int64_t i = 0; size == 2 && i < count; i++)
        valid[i] = (uint16_t)(((const uint16_t *)channels)[i] << shift) ? UINT8_MAX : 0;
    for (int64_t i = 0; size == 4 && i < count; i++)
        valid[i] = ((const uint32_t *)channels)[i] << shift ? UINT8_MAX : 0;
    for (int64_t i = 0; size == 8 && i < count; i++)
        valid[i] = ((const uint64_t *)channels)[i] << shift ? UINT8_MAX : 0;
}

void pxf_missing_split_row(pxf_writer *writer, const pxf_image *rows, int64_t y, void *samples, uint8_t *valid) {
    pxf_mask_writing *mask = &writer->mask;
    const pxf_meaning *meaning = &writer->changes.meaning;
    const pxf_shape *shape = &writer->shape;
    const pxf_image of_samples = pxf_channels_of(*rows, 0, shape->channels);
    pxf_image_gather(&of_samples, y * shape->width, shape->width, samples);
    const int64_t count = shape->width * mask->planes;
    if (meaning->mask_channels) {
        const pxf_image of_mask = pxf_channels_of(*rows, shape->channels, mask->planes);
        pxf_image_gather(&of_mask, y * shape->width, shape->width, mask->rows);
        narrow(mask->rows, count, shape->type, valid);
        return;
    }
    const size_t size = pxf_type_size(shape->type);
    for (int64_t i = 0; i < count; i++) {
        const double sample = pxf_sample_get(shape->type, (const uint8_t *)samples + (size_t)i * size);
        const bool is_alpha = shape->has_alpha && i % shape->channels == shape->alpha;
        valid[i] = !is_alpha && pxf_is_nodata(sample, meaning->nodata) ? 0 : UINT8_MAX;
    }
}

pxf_status pxf_missing_write_apart(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    pxf_mask_writing *mask = &writer->mask;
    pxf_shape shape = writer->shape;
    shape.height = 1;
    const pxf_shape mask_shape = pxf_shape_of(shape.width, 1, planes_in_file(writer), PXF_U8);
    const pxf_image samples = pxf_image_wrap(&shape, mask->rows + writer->row_bytes);
    const pxf_image valid = pxf_image_wrap(&mask_shape, mask->rows + 2 * writer->row_bytes);
    for (int64_t y = 0; y < rows->shape.height; y++) {
        pxf_missing_split_row(writer, rows, y, samples.data, valid.data);
        if (mask_shape.channels > mask->planes)
            repeat_gray(valid.data, shape.width);
        mask->has_gaps = mask->has_gaps || memchr(valid.data, 0, pxf_shape_bytes(&mask_shape));
        if (mask->file)
            PXF_TRY(pxf_writer_write(mask->file, &valid, error));
        else if (mask->has_gaps)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "%s has no place for missing pixels, and only a named file can have a mask beside it; end "
                            "the pipeline with 'unmask V', which gives them the value V, or write a TIFF",
                            writer->format->title);
        PXF_TRY(pxf_bands_add(writer, &samples, error));
    }
    return PXF_OK;
}

void pxf_mask_writing_free(pxf_mask_writing *mask) {
    pxf_writer_close(mask->file);
    pxf_bytes_free(&mask->content);
    free(mask->rows);
    *mask = (pxf_mask_writing){0};
}
