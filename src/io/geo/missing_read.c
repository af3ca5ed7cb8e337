/* Finding which samples of a page are missing, and reading its mask beside its rows. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/reader.h"

static uint64_t all_bands(const pxf_shape *shape) {
    return UINT64_MAX >> (PXF_MAX_CHANNELS - shape->channels);
}

static bool applies_palette(const pxf_page *page) {
    return page->stored_model && strcmp(page->stored_model, "palette") == 0 && pxf_page_is_converted(page);
}

/* Turns a stored value into what it is read as. False if no sample can have it. */
static bool as_read(const pxf_reader *reader, double *value) {
    const pxf_page *page = &reader->found;
    const pxf_type type = page->stored.type;
    if (pxf_page_is_converted(page))
        return false;
    if (pxf_reader_scales(reader)) {
        const double top = ldexp(1, page->stored_bits) - 1;
        if (*value != floor(*value))
            return false;
        *value = round((page->set_is_black ? top - *value : *value) * pxf_type_max(type) / top);
    }
    /* The tag is a decimal text, which for the least and the greatest float is often rounded outwards. */
    if (type == PXF_F32 && fabs(*value) < FLT_MAX * (1 + 1e-4))
        *value = (float)fmax(-FLT_MAX, fmin(*value, FLT_MAX));
    else if (type == PXF_F16 && fabs(*value) <= 65504)
        *value = pxf_sample_get(type, &(uint16_t){(uint16_t)pxf_sample_bits(type, *value)});
    return pxf_type_holds(type, *value);
}

/* As in GDAL, an .aux.xml goes before the file's own tags. */
static pxf_nodata_values declared_values(const pxf_reader *reader) {
    const pxf_nodata_values own = pxf_geo_nodata_values(&reader->found.metadata.tags);
    const pxf_nodata_values *beside = &reader->sidecars.nodata;
    if (own.together || beside->together)
        return beside->together ? *beside : own;
    pxf_nodata_values merged = own;
    merged.bands |= beside->bands;
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        if (beside->bands >> c & 1)
            merged.values[c] = beside->values[c];
    return merged;
}

static void take_values(pxf_reader *reader, pxf_nodata_values nodata) {
    pxf_page *page = &reader->found;
    const uint64_t all = all_bands(&page->stored);
    bool alike = true;
    nodata.bands &= all;
    for (int32_t c = 0; c < page->stored.channels; c++) {
        if (nodata.bands >> c & 1 && !as_read(reader, &nodata.values[c]))
            nodata.bands &= ~(UINT64_C(1) << c);
        alike &= pxf_is_nodata(nodata.values[c], nodata.values[0]);
    }
    if (nodata.bands == all && alike && (!nodata.together || all == 1)) {
        page->meaning.has_nodata = true;
        page->meaning.nodata = nodata.values[0];
    } else if (nodata.bands && reader->options.masks && (!nodata.together || nodata.bands == all)) {
        page->mask.nodata = nodata;
        page->mask.planes = nodata.together ? 1 : page->stored.channels;
    }
}

static pxf_status open_mask(pxf_reader *reader, const pxf_nodata_values *declared, pxf_error *error) {
    pxf_mask_reading *mask = &reader->found.mask;
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.raw = options.max_pixels_chosen = true;
    options.tolerant = reader->options.tolerant;
    options.max_pixels = reader->found.stored.width * reader->found.stored.height;
    options.threads = 1;
    if (mask->directory)
        return pxf_reader_open_directory(reader, mask->directory, &options, &mask->file, error);
    options.max_pixels = INT64_MAX;
    if (reader->page)
        return PXF_OK;
    if (reader->sidecars.mask_path)
        return pxf_reader_open(reader->sidecars.mask_path, &options, &mask->file, error);
    if (!(reader->sidecars.nodata.bands & 1) || !applies_palette(&reader->found))
        return PXF_OK;
    mask->missing = declared->values[0];
    return pxf_reader_open(reader->name, &options, &mask->file, error);
}

/* The mask lies on the picture as that is stored, and is turned upright with it. */
static pxf_status fit_mask(pxf_reader *reader, pxf_error *error) {
    const pxf_page *page = &reader->found;
    pxf_reader *file = page->mask.file;
    const pxf_shape *shape = &file->found.stored;
    if (shape->width != page->stored.width || shape->height != page->stored.height || shape->type != PXF_U8 ||
        (shape->channels != 1 && shape->channels != page->stored.channels))
        return pxf_fail(error, PXF_ERROR_FILE, "%s is %s, which does not lie on an image of %s; remove or replace it",
                        file->name, pxf_shape_describe(shape).chars, pxf_shape_describe(&page->stored).chars);
    file->found.metadata.orientation = page->metadata.orientation;
    file->info.shape.width = reader->info.shape.width;
    file->info.shape.height = reader->info.shape.height;
    return PXF_OK;
}

static pxf_status find_mask(pxf_reader *reader, const pxf_nodata_values *declared, pxf_error *error) {
    pxf_mask_reading *mask = &reader->found.mask;
    pxf_error damage;
    if (open_mask(reader, declared, &damage) == PXF_OK && (!mask->file || fit_mask(reader, &damage) == PXF_OK)) {
        mask->planes = (int32_t)pxf_max(mask->planes, mask->file ? mask->file->info.shape.channels : 0);
        return PXF_OK;
    }
    pxf_reader_close(mask->file);
    mask->file = NULL;
    return pxf_reader_tolerate(reader, &damage, error);
}

pxf_status pxf_missing_find(pxf_reader *reader, pxf_error *error) {
    pxf_page *page = &reader->found;
    const pxf_nodata_values declared = declared_values(reader);
    take_values(reader, declared);
    if (reader->options.masks)
        PXF_TRY(find_mask(reader, &declared, error));
    if (!page->meaning.has_nodata && !page->mask.planes)
        return PXF_OK;
    /* Decoding at a smaller scale would mix missing samples with the others. */
    page->most_reduction = 0;
    page->crops = false;
    /* With both, the pixels under the mask are given the nodata value. */
    page->meaning.mask_channels = page->meaning.has_nodata ? 0 : page->mask.planes;
    reader->info.shape.channels += page->meaning.mask_channels;
    if (reader->info.shape.channels > PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_FILE, "with its mask it has %d channels, and the most is %d",
                        reader->info.shape.channels, PXF_MAX_CHANNELS);
    return PXF_OK;
}

/* A row of samples, and as much room each for the mask as it is stored, as bytes, and in the samples' type. */
enum {
    ROW_COUNT = 4
};

static size_t row_bytes(const pxf_reader *reader) {
    return (size_t)(reader->info.shape.width * pxf_pixel_bytes(&reader->found.stored));
}

size_t pxf_missing_memory(const pxf_reader *reader) {
    const pxf_mask_reading *mask = &reader->found.mask;
    return (mask->planes ? ROW_COUNT * row_bytes(reader) : 0) +
           (mask->file ? pxf_reader_memory(mask->file, true, NULL) : 0);
}

static pxf_status read_mask_row(pxf_reader *reader, uint8_t *stored, uint8_t *valid, pxf_error *error) {
    const pxf_mask_reading *mask = &reader->found.mask;
    pxf_shape shape = mask->file->info.shape;
    shape.height = 1;
    const pxf_image row = pxf_image_wrap(&shape, stored);
    PXF_TRY(pxf_reader_read(mask->file, &row, error));
    const int missing = pxf_type_holds(PXF_U8, mask->missing) ? (int)mask->missing : -1;
    const int64_t count = shape.width * mask->planes, planes = mask->planes;
    for (int64_t i = 0; shape.channels == planes && i < count; i++)
        valid[i] = stored[i] != missing;
    for (int64_t i = 0; shape.channels != planes && i < count; i++)
        valid[i] = stored[i / planes] != missing;
    return mask->file->info.warning ? pxf_reader_tolerate(reader, &mask->file->warning, error) : PXF_OK;
}

static void rule_out_values(const pxf_mask_reading *mask, const pxf_shape *shape, const uint8_t *sample,
                            uint8_t *valid) {
    const pxf_nodata_values *nodata = &mask->nodata;
    const size_t size = pxf_type_size(shape->type);
    for (int64_t x = 0; x < shape->width; x++, valid += mask->planes) {
        uint64_t found = 0;
        for (int32_t c = 0; c < shape->channels; c++, sample += size)
            found |= (uint64_t)pxf_is_nodata(pxf_sample_get(shape->type, sample), nodata->values[c]) << c;
        found &= nodata->bands;
        for (int32_t plane = 0; plane < mask->planes; plane++)
            valid[plane] &= nodata->together ? found != nodata->bands : !(found >> plane & 1);
    }
}

static void fill_with_nodata(const pxf_page *page, const pxf_shape *shape, const uint8_t *valid, uint8_t *samples) {
    const size_t size = pxf_type_size(shape->type);
    const int32_t each = shape->channels / page->mask.planes;
    uint8_t nodata[sizeof(double)];
    pxf_sample_put(shape->type, nodata, page->meaning.nodata);
    for (int64_t i = 0; i < shape->width * page->mask.planes; i++)
        for (int32_t c = 0; !valid[i] && c < each; c++)
            memcpy(samples + (size_t)(i * each + c) * size, nodata, size);
}

/* A valid sample's mask is the type's max. */
static void widen(const uint8_t *restrict valid, int64_t count, pxf_type type, void *restrict channels) {
    const size_t size = pxf_type_size(type);
    const uint64_t max = pxf_sample_bits(type, pxf_type_max(type));
    for (int64_t i = 0; size == 1 && i < count; i++)
        ((uint8_t *)channels)[i] = valid[i] ? (uint8_t)max : 0;
    for (int64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)channels)[i] = valid[i] ? (uint16_t)max : 0;
    for (int64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)channels)[i] = valid[i] ? (uint32_t)max : 0;
    for (int64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)channels)[i] = valid[i] ? max : 0;
}

pxf_status pxf_missing_read(pxf_reader *reader, const pxf_image *rows,
                            pxf_status (*read_samples)(pxf_reader *, const pxf_image *, pxf_error *),
                            pxf_error *error) {
    pxf_page *page = &reader->found;
    pxf_mask_reading *mask = &page->mask;
    const size_t bytes = row_bytes(reader);
    if (!mask->rows)
        PXF_TRY(pxf_alloc_pixels(ROW_COUNT * bytes, "the mask's rows", (void **)&mask->rows, error));
    uint8_t *samples = mask->rows, *stored = samples + bytes, *valid = stored + bytes, *wide = valid + bytes;
    pxf_shape shape = page->stored;
    shape.width = rows->shape.width;
    shape.height = 1;
    const pxf_image row = pxf_image_wrap(&shape, samples), to_samples = pxf_channels_of(*rows, 0, shape.channels);
    const pxf_image to_mask = pxf_channels_of(*rows, shape.channels, page->meaning.mask_channels);
    for (int64_t y = 0; y < rows->shape.height; y++) {
        PXF_TRY(read_samples(reader, &row, error));
        if (mask->file)
            PXF_TRY(read_mask_row(reader, stored, valid, error));
        else
            memset(valid, 1, (size_t)(shape.width * mask->planes));
        if (mask->nodata.bands)
            rule_out_values(mask, &shape, samples, valid);
        if (page->meaning.has_nodata) {
            fill_with_nodata(page, &shape, valid, samples);
        } else {
            widen(valid, shape.width * mask->planes, shape.type, wide);
            pxf_image_scatter(&to_mask, y * shape.width, shape.width, wide);
        }
        pxf_image_scatter(&to_samples, y * shape.width, shape.width, samples);
    }
    return PXF_OK;
}

void pxf_mask_reading_free(pxf_mask_reading *mask) {
    pxf_reader_close(mask->file);
    free(mask->rows);
}
