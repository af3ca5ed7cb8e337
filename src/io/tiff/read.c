/* Reading a page of a TIFF, a few rows of blocks at a time. */
#include <stdlib.h>

#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/tiff/decoder.h"

enum {
    /* Longer strips are read row by row. */
    MAX_STRIP_BYTES = 4 << 20,
    THREAD_ROUND_BYTES = 1 << 20,
    CODEC_BYTES = 1 << 20
};

typedef struct tiff_file {
    pxf_bytes places; /* of all pages */
    bool own_layout;
} tiff_file;

static void plan_blocks(pxf_tiff_decoding *tiff, const pxf_file_options *options, size_t handle_bytes) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int64_t row_blocks = layout->across * layout->samples.planes, block = (int64_t)tiff->block_bytes;
    const int64_t each = pxf_max(2, THREAD_ROUND_BYTES / block),
                  shares = pxf_divide_up(row_blocks * layout->down, each);
    tiff->handle_count = 1;
    if (shares > 1 && layout->compression != COMPRESSION_NONE)
        tiff->handle_count =
            (int32_t)pxf_min(shares, pxf_threads_within(options, (size_t)(each * block) + handle_bytes));
    const int64_t block_rows = pxf_min(pxf_max(1, tiff->handle_count * each / row_blocks), layout->down);
    tiff->round_rows = block_rows * layout->block_height;
    tiff->round_bytes = (size_t)(block_rows * row_blocks * block);
}

/* Returns what a handle takes for it. */
static size_t plan_rows(pxf_tiff_decoding *tiff, const pxf_file_options *options) {
    const pxf_tiff_layout *layout = &tiff->layout;
    tiff->handle_count = layout->samples.planes;
    tiff->round_rows = 1;
    tiff->block_bytes = layout->block_row_bytes;
    tiff->round_bytes = tiff->block_bytes * (size_t)tiff->handle_count;
    if (layout->compression == COMPRESSION_NONE && !layout->reversed_bits) {
        tiff->method = PXF_BY_STORED_ROWS;
        return 0;
    }
    /* libtiff reverses bits in a copy of the strip, mapped or not. */
    const bool held = layout->reversed_bits || layout->largest_block <= 2 * (size_t)PXF_TIFF_MAPPED_BYTES ||
                      !options->memory || layout->largest_block <= options->memory / (size_t)tiff->handle_count;
    tiff->method = held ? PXF_BY_ROWS : PXF_BY_MAPPED_ROWS;
    return held ? layout->largest_block : 2 * (size_t)PXF_TIFF_MAPPED_BYTES;
}

static size_t unconverted_bytes(const pxf_tiff_decoding *tiff) {
    const pxf_shape *shape = &tiff->layout.samples.shape;
    return tiff->to_rgb ? (size_t)(shape->width * pxf_pixel_bytes(shape)) : 0;
}

static void plan(pxf_tiff_decoding *tiff, const pxf_file_options *options, pxf_page *page) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int32_t planes = layout->samples.planes;
    size_t handle_bytes = CODEC_BYTES + 2 * layout->block_row_bytes +
                          2 * sizeof(uint64_t) * (size_t)(layout->across * layout->down * planes);
    tiff->block_bytes = layout->block_row_bytes * (size_t)layout->block_height;
    const bool long_strips = !layout->tiled && tiff->block_bytes * (size_t)planes > MAX_STRIP_BYTES;
    if (layout->rendered) {
        tiff->method = PXF_BY_RENDERING;
        tiff->handle_count = 1;
        tiff->round_rows = pxf_min(layout->block_height, page->stored.height);
        tiff->round_bytes = (size_t)(tiff->round_rows * page->stored.width) * sizeof(uint32_t);
        handle_bytes += layout->largest_block + tiff->block_bytes * (size_t)planes;
    } else if (long_strips && !pxf_tiff_is_unbroken(layout)) {
        handle_bytes += plan_rows(tiff, options);
    } else {
        handle_bytes += layout->largest_block;
        plan_blocks(tiff, options, handle_bytes);
    }
    page->decoder_bytes = tiff->round_bytes + (size_t)tiff->handle_count * handle_bytes + unconverted_bytes(tiff);
    if (tiff->round_rows >= page->stored.height && tiff->round_bytes > MAX_STRIP_BYTES)
        page->whole = "it is stored in one piece";
}

static void take_band_tags(pxf_tiff_decoding *tiff, pxf_page *page) {
    const pxf_tiff_samples *samples = &tiff->layout.samples;
    const pxf_nodata_values *beside = &tiff->reader->sidecars.nodata;
    tiff->nodata = beside->bands & 1 ? beside->values[0] : pxf_geo_nodata_values(&page->metadata.tags).values[0];
    page->set_is_black = samples->photometric == PHOTOMETRIC_MINISWHITE;
    /* They are not true of the colours that such samples become. */
    if (samples->photometric > PHOTOMETRIC_RGB)
        pxf_tags_remove(&page->metadata.tags, PXF_TAG_GDAL_METADATA);
}

/* In other programs' files, MaxSampleValue may be just the brightest pixel. */
static void restore_white(const pxf_tiff_decoding *tiff, pxf_page *page) {
    const double white = pxf_tags_number(&tiff->directory.tags, TIFFTAG_MAXSAMPLEVALUE, 0);
    const pxf_type type = page->stored.type;
    if (page->own_layout && pxf_is_scaled_type(type) && white > 0 && white < pxf_type_max(type) &&
        tiff->layout.samples.photometric <= PHOTOMETRIC_RGB)
        page->meaning.white = white;
}

static pxf_status open_directory(pxf_reader *reader, pxf_tiff_place *place, pxf_error *error) {
    pxf_tiff_decoding *tiff = reader->state;
    tiff_file *whole = reader->file_state;
    pxf_page *page = &reader->found;
    pxf_tag_file file = {.source = &reader->source, .size = (uint64_t)reader->source.size};
    if (!pxf_tag_file_open(&file))
        return pxf_source_fail(&reader->source, error);
    place->directory = reader->only_directory;
    if (!reader->only_directory)
        PXF_TRY(pxf_tiff_find_page(reader, &file, &whole->places, place, error));
    if (reader->options.masks && !place->shift)
        PXF_TRY(pxf_tiff_find_mask(&file, place->directory, &page->mask.directory, error));
    if (!reader->page && !reader->only_directory)
        PXF_TRY(pxf_tiff_recognise_own(&file, reader->page_count, &whole->own_layout, error));
    tiff->directory = (pxf_tiff_directory){.offset = place->directory, .shift = place->shift};
    PXF_TRY(pxf_tiff_directory_read(&file, &tiff->directory, error));
    pxf_metadata_read_directory(&file, place->directory, &page->metadata);
    page->own_layout = whole->own_layout;
    page->measurement = place->measurement || pxf_geo_is_present(&page->metadata.tags) || reader->sidecars.nodata.bands;
    return pxf_metadata_check(&page->metadata, error);
}

static pxf_status open_tiff(pxf_reader *reader, pxf_error *error) {
    pxf_tiff_decoding *tiff = reader->state;
    pxf_page *page = &reader->found;
    pxf_tiff_place place = {0};
    pxf_error complaint;
    tiff->reader = reader;
    PXF_TRY(open_directory(reader, &place, error));
    PXF_TRY(pxf_tiff_open_page(&tiff->first, &reader->source, &tiff->directory, &complaint, error));
    if (complaint.status != PXF_OK)
        PXF_TRY(pxf_reader_tolerate(reader, &complaint, error));
    PXF_TRY(pxf_tiff_examine(reader, &tiff->first, place.measurement, &tiff->layout, error));
    const pxf_shape shape = pxf_tiff_final_shape(&tiff->layout.samples);
    PXF_TRY(pxf_reader_admit(reader, &shape, 0, error));
    PXF_TRY(pxf_tiff_transform_for(reader, &tiff->directory.tags, &tiff->layout.samples, &tiff->to_rgb, error));
    take_band_tags(tiff, page);
    page->tile_width = tiff->layout.tiled ? tiff->layout.block_width : 0;
    page->tile_height = tiff->layout.tiled ? tiff->layout.block_height : 0;
    restore_white(tiff, page);
    plan(tiff, &reader->options, page);
    return PXF_OK;
}

static void drop_alpha(const uint32_t *rgba, int64_t width, uint8_t *rgb) {
    for (int64_t x = 0; x < width; x++)
        pxf_store_integer(rgb + 3 * x, rgba[x], 3, false);
}

/* `y` counts from the start of the round. */
static pxf_status gather_row(const pxf_tiff_decoding *tiff, int64_t y, uint8_t *row, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const pxf_shape *shape = &layout->samples.shape;
    const uint8_t *next =
        tiff->round + (size_t)(y % layout->block_height) * layout->block_row_bytes +
        (size_t)(y / layout->block_height * layout->across * layout->samples.planes) * tiff->block_bytes;
    bool exact = true;
    for (int64_t x = 0; x < shape->width; x += layout->block_width) {
        const uint8_t *planes[PXF_MAX_CHANNELS];
        for (int32_t plane = 0; plane < layout->samples.planes; plane++, next += tiff->block_bytes)
            planes[plane] = next;
        exact &= pxf_tiff_convert(&layout->samples, planes, pxf_min(layout->block_width, shape->width - x),
                                  row + x * pxf_pixel_bytes(shape));
    }
    if (exact)
        return PXF_OK;
    pxf_error loss;
    pxf_error_set(&loss, PXF_ERROR_FILE,
                  "it has integers beyond 2^53, which no type holds; --tolerant rounds them to f64");
    return pxf_reader_tolerate(tiff->reader, &loss, error);
}

static pxf_status read_tiff_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    pxf_tiff_decoding *tiff = reader->state;
    const int64_t width = reader->found.stored.width;
    if (y == 0)
        PXF_TRY(pxf_tiff_start_rounds(tiff, error));
    if (y == 0 && tiff->to_rgb)
        PXF_TRY(pxf_alloc_pixels(unconverted_bytes(tiff), "a row", &tiff->unconverted, error));
    if (y % tiff->round_rows == 0) {
        tiff->round_start = y;
        PXF_TRY(pxf_tiff_decode_round(tiff, error));
    }
    if (tiff->method == PXF_BY_RENDERING)
        drop_alpha((const uint32_t *)(void *)tiff->round + (y - tiff->round_start) * width, width, row);
    else
        PXF_TRY(gather_row(tiff, y - tiff->round_start, tiff->to_rgb ? tiff->unconverted : row, error));
    if (tiff->to_rgb)
        pxf_colour_convert(tiff->to_rgb, tiff->unconverted, row, width);
    return PXF_OK;
}

static void close_tiff(void *state) {
    pxf_tiff_decoding *tiff = state;
    pxf_tiff_end_rounds(tiff);
    pxf_tiff_close(&tiff->first);
    pxf_tiff_directory_free(&tiff->directory);
    pxf_colour_transform_destroy(tiff->to_rgb);
    free(tiff->unconverted);
}

static void close_tiff_file(void *file_state) {
    pxf_bytes_free(&((tiff_file *)file_state)->places);
}

const pxf_decoder pxf_tiff_decoder = {.state_bytes = sizeof(pxf_tiff_decoding),
                                      .file_bytes = sizeof(tiff_file),
                                      .seeks = true,
                                      .open = open_tiff,
                                      .read_row = read_tiff_row,
                                      .close = close_tiff,
                                      .close_file = close_tiff_file};
