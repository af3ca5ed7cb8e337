/* Reading a page of a TIFF, a few rows of blocks at a time. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/memory.h"
#include "core/pool.h"
#include "io/tiff/layout.h"
#include "io/tiff/pages.h"

enum {
    /* Longer strips are read row by row. */
    MAX_STRIP_BYTES = 4 << 20,
    THREAD_ROUND_BYTES = 1 << 20,
    CODEC_BYTES = 1 << 20,
    /* After so many bytes of rows, the mapped pages that they came from are let go. */
    MAPPED_BYTES = 4 << 20
};

typedef enum tiff_method {
    BY_BLOCKS,      /* with a handle for each thread */
    BY_STORED_ROWS, /* straight from the file */
    BY_ROWS,        /* with a handle for each plane, which holds the whole coded strip */
    BY_MAPPED_ROWS, /* likewise, but it finds the strip in a mapped copy of the file */
    BY_RENDERING    /* into rows of RGBA */
} tiff_method;

typedef struct tiff_decoder {
    pxf_tiff_layout layout;
    tiff_method method;
    pxf_source *source;
    uint64_t directory, shift;
    double nodata; /* what the blocks hold that a sparse file leaves out */

    pxf_tiff first;
    pxf_tiff *others; /* the handles after the first, opened when they are needed */
    int32_t handle_count;
    pxf_pool *pool;
    uint8_t *mapping;
    size_t mapped_bytes_read;
    TIFFRGBAImage renderer;

    /* A round is the rows that are decoded together. Its blocks lie in the order: row of blocks, column, plane. */
    int64_t round_rows, round_start;
    size_t block_bytes, round_bytes;
    uint8_t *round;
} tiff_decoder;

static pxf_tiff *handle_at(tiff_decoder *tiff, int32_t index) {
    return index ? &tiff->others[index - 1] : &tiff->first;
}

static void plan_blocks(tiff_decoder *tiff, const pxf_file_options *options, size_t handle_bytes) {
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
static size_t plan_rows(tiff_decoder *tiff, const pxf_file_options *options) {
    const pxf_tiff_layout *layout = &tiff->layout;
    tiff->handle_count = layout->samples.planes;
    tiff->round_rows = 1;
    tiff->block_bytes = layout->block_row_bytes;
    tiff->round_bytes = tiff->block_bytes * (size_t)tiff->handle_count;
    if (layout->compression == COMPRESSION_NONE && !layout->reversed_bits) {
        tiff->method = BY_STORED_ROWS;
        return 0;
    }
    /* libtiff reverses bits in a copy of the strip, mapped or not. */
    const bool held = layout->reversed_bits || layout->largest_block <= 2 * (size_t)MAPPED_BYTES || !options->memory ||
                      layout->largest_block <= options->memory / (size_t)tiff->handle_count;
    tiff->method = held ? BY_ROWS : BY_MAPPED_ROWS;
    return held ? layout->largest_block : 2 * (size_t)MAPPED_BYTES;
}

static void plan(tiff_decoder *tiff, const pxf_file_options *options, pxf_page *page) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int32_t planes = layout->samples.planes;
    size_t handle_bytes = CODEC_BYTES + 2 * sizeof(uint64_t) * (size_t)(layout->across * layout->down * planes);
    tiff->block_bytes = layout->block_row_bytes * (size_t)layout->block_height;
    const bool long_strips = !layout->tiled && tiff->block_bytes * (size_t)planes > MAX_STRIP_BYTES;
    /* These codecs decode only whole strips. */
    const bool unbroken = layout->compression == COMPRESSION_JBIG || layout->compression == COMPRESSION_LERC ||
                          layout->compression == COMPRESSION_WEBP;
    if (layout->rendered) {
        tiff->method = BY_RENDERING;
        tiff->handle_count = 1;
        tiff->round_rows = pxf_min(layout->block_height, page->stored.height);
        tiff->round_bytes = (size_t)(tiff->round_rows * page->stored.width) * sizeof(uint32_t);
        handle_bytes += layout->largest_block + tiff->block_bytes * (size_t)planes;
    } else if (long_strips && !unbroken) {
        handle_bytes += plan_rows(tiff, options);
    } else {
        handle_bytes += layout->largest_block;
        plan_blocks(tiff, options, handle_bytes);
    }
    page->decoder_bytes = tiff->round_bytes + (size_t)tiff->handle_count * handle_bytes;
    if (tiff->round_rows >= page->stored.height && tiff->round_bytes > MAX_STRIP_BYTES)
        page->whole = "it is stored in one piece";
}

static pxf_status open_tiff(pxf_reader *reader, pxf_error *error) {
    tiff_decoder *tiff = reader->state;
    pxf_tag_file file = {.source = &reader->source, .size = (uint64_t)reader->source.size};
    if (!pxf_tag_file_open(&file))
        return pxf_source_fail(&reader->source, error);
    pxf_tiff_place place;
    PXF_TRY(pxf_tiff_find_page(reader, &file, reader->file_state, &place, error));
    tiff->directory = place.directory;
    reader->found.measurement = place.measurement;
    tiff->first.source = tiff->source = &reader->source;
    PXF_TRY(pxf_tiff_open_page(&tiff->first, tiff->directory, error));
    PXF_TRY(pxf_tiff_examine(reader, &file, tiff->directory, &tiff->first, &tiff->layout, error));
    tiff->shift = tiff->first.shift = place.shift;

    pxf_page *page = &reader->found;
    const pxf_tiff_samples *samples = &tiff->layout.samples;
    pxf_metadata_read_directory(&file, tiff->directory, &page->metadata);
    /* A profile of inks or of Lab says nothing about the RGB that they become. */
    if (samples->photometric == PHOTOMETRIC_SEPARATED || samples->photometric > PHOTOMETRIC_YCBCR)
        page->metadata.colour.icc.size = 0;
    const pxf_tag *nodata = pxf_tags_find(&page->metadata.tags, PXF_TAG_NODATA);
    tiff->nodata = nodata ? strtod(nodata->values, NULL) : 0;
    if (!pxf_tiff_keeps_values(samples) && (tiff->nodata != 0 || samples->palette[0]))
        pxf_tags_remove(&page->metadata.tags, PXF_TAG_NODATA);
    page->meaning.bilevel = samples->bits == 1 && pxf_pixel_bytes(&samples->shape) == 1 && !samples->raw;
    plan(tiff, &reader->options, page);
    return PXF_OK;
}

static pxf_status ready_handle(const tiff_decoder *tiff, pxf_tiff *handle, pxf_error *error) {
    if (handle->tiff)
        return pxf_tiff_check(handle, true, error);
    handle->source = tiff->source;
    handle->mapped = tiff->mapping;
    PXF_TRY(pxf_tiff_open_page(handle, tiff->directory, error));
    handle->shift = tiff->shift;
    pxf_tiff_prepare(&tiff->layout, handle);
    return PXF_OK;
}

/* Not the file itself: were another program to shorten that, reading it would raise SIGBUS. */
static pxf_status map_copy(tiff_decoder *tiff, pxf_error *error) {
    PXF_TRY(pxf_source_make_private(tiff->source, error));
    if (tiff->source->memory)
        return PXF_OK;
    void *mapping = mmap(NULL, (size_t)tiff->source->size, PROT_READ, MAP_PRIVATE, tiff->source->descriptor, 0);
    tiff->mapping = mapping == MAP_FAILED ? NULL : mapping;
    return PXF_OK;
}

static pxf_status start_decoding(tiff_decoder *tiff, pxf_error *error) {
    PXF_TRY(pxf_alloc_pixels(tiff->round_bytes, "the TIFF's strips or tiles", (void **)&tiff->round, error));
    /* The first handle stays as it is, since the palette is in it. Those that read by rows are all new. */
    tiff->others = calloc((size_t)tiff->handle_count, sizeof *tiff->others);
    if (!tiff->others)
        return pxf_fail_memory(error, "the decoder");
    if (tiff->method == BY_BLOCKS)
        return pxf_pool_create(tiff->handle_count, &tiff->pool, error);
    if (tiff->method != BY_RENDERING)
        return tiff->method == BY_MAPPED_ROWS ? map_copy(tiff, error) : PXF_OK;
    char cause[1024] = "";
    if (!pxf_libtiff.TIFFRGBAImageBegin(&tiff->renderer, tiff->first.tiff, 1, cause))
        return pxf_fail(error, PXF_ERROR_FILE, "libtiff cannot make RGB of this TIFF: %.200s", cause);
    tiff->renderer.req_orientation = tiff->renderer.orientation;
    return PXF_OK;
}

/* A failure stays in the handle. */
static void decode_block(void *context, int64_t index, int32_t seat) {
    tiff_decoder *tiff = context;
    const pxf_tiff_layout *layout = &tiff->layout;
    pxf_tiff *handle = handle_at(tiff, seat);
    pxf_error failure;
    const int64_t planes = layout->samples.planes, place = index / planes;
    const int64_t block_row = tiff->round_start / layout->block_height + place / layout->across;
    const uint32_t number =
        (uint32_t)((index % planes * layout->down + block_row) * layout->across + place % layout->across);
    const tmsize_t bytes = pxf_tiff_block_rows(layout, block_row) * (tmsize_t)layout->block_row_bytes;
    uint8_t *block = tiff->round + (size_t)index * tiff->block_bytes;
    pxf_status status = ready_handle(tiff, handle, &failure);
    if (status == PXF_OK && !pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, number)) {
        pxf_tiff_fill(&layout->samples, tiff->nodata, block, (size_t)bytes);
    } else if (status == PXF_OK) {
        const tmsize_t decoded = (layout->tiled ? pxf_libtiff.TIFFReadEncodedTile
                                                : pxf_libtiff.TIFFReadEncodedStrip)(handle->tiff, number, block, bytes);
        status = pxf_tiff_check(handle, decoded == bytes, &failure);
    }
    if (status != PXF_OK)
        handle->failure = failure;
}

static pxf_status decode_blocks(tiff_decoder *tiff, int64_t rows, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int64_t count = pxf_divide_up(rows, layout->block_height) * layout->across * layout->samples.planes;
    pxf_pool_run(tiff->pool, count, decode_block, tiff);
    for (int32_t i = 0; i < tiff->handle_count; i++)
        PXF_TRY(pxf_tiff_check(handle_at(tiff, i), true, error));
    return PXF_OK;
}

/* Through libtiff, a row of a strip cannot be had without all of it. */
static pxf_status read_stored_rows(tiff_decoder *tiff, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const uint64_t bytes = tiff->block_bytes, place = (uint64_t)(tiff->round_start % layout->block_height) * bytes;
    for (int32_t plane = 0; plane < layout->samples.planes; plane++) {
        const uint32_t strip = (uint32_t)(plane * layout->down + tiff->round_start / layout->block_height);
        const uint64_t stored = pxf_libtiff.TIFFGetStrileByteCount(tiff->first.tiff, strip);
        const uint64_t start = pxf_libtiff.TIFFGetStrileOffset(tiff->first.tiff, strip) + tiff->shift;
        uint8_t *row = tiff->round + (size_t)plane * bytes;
        if (!stored) {
            pxf_tiff_fill(&layout->samples, tiff->nodata, row, bytes);
            continue;
        }
        if (place + bytes > stored || start > (uint64_t)tiff->source->size)
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: a strip is too short for its rows");
        if (!pxf_source_read_at(tiff->source, (int64_t)(start + place), row, bytes))
            return pxf_source_fail(tiff->source, error);
        const size_t size = layout->samples.bits / 8;
        if (layout->samples.bits % 8 == 0 && (size <= 4 || size == 8))
            pxf_reorder(row, bytes / size, size, pxf_libtiff.TIFFIsBigEndian(tiff->first.tiff));
    }
    return PXF_OK;
}

static pxf_status decode_rows(tiff_decoder *tiff, pxf_error *error) {
    for (int32_t plane = 0; plane < tiff->handle_count; plane++) {
        pxf_tiff *handle = &tiff->others[plane];
        uint8_t *row = tiff->round + (size_t)plane * tiff->block_bytes;
        PXF_TRY(ready_handle(tiff, handle, error));
        const int result =
            pxf_libtiff.TIFFReadScanline(handle->tiff, row, (uint32_t)tiff->round_start, (uint16_t)plane);
        PXF_TRY(pxf_tiff_check(handle, result > 0, error));
    }
    tiff->mapped_bytes_read += tiff->round_bytes;
    if (tiff->mapping && tiff->mapped_bytes_read >= MAPPED_BYTES) {
        madvise(tiff->mapping, (size_t)tiff->source->size, MADV_DONTNEED);
        tiff->mapped_bytes_read = 0;
    }
    return PXF_OK;
}

static pxf_status decode_round(tiff_decoder *tiff, pxf_error *error) {
    const pxf_shape *shape = &tiff->layout.samples.shape;
    const int64_t rows = pxf_min(tiff->round_rows, shape->height - tiff->round_start);
    if (tiff->method == BY_BLOCKS)
        return decode_blocks(tiff, rows, error);
    if (tiff->method != BY_RENDERING)
        return tiff->method == BY_STORED_ROWS ? read_stored_rows(tiff, error) : decode_rows(tiff, error);
    tiff->renderer.row_offset = (int)tiff->round_start;
    const int result =
        pxf_libtiff.TIFFRGBAImageGet(&tiff->renderer, (void *)tiff->round, (uint32_t)shape->width, (uint32_t)rows);
    return pxf_tiff_check(&tiff->first, result, error);
}

static void drop_alpha(const uint32_t *rgba, int64_t width, uint8_t *rgb) {
    for (int64_t x = 0; x < width; x++)
        pxf_store_integer(rgb + 3 * x, rgba[x], 3, false);
}

/* `y` counts from the start of the round. */
static void gather_row(const tiff_decoder *tiff, int64_t y, uint8_t *row) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const pxf_shape *shape = &layout->samples.shape;
    const uint8_t *next =
        tiff->round + (size_t)(y % layout->block_height) * layout->block_row_bytes +
        (size_t)(y / layout->block_height * layout->across * layout->samples.planes) * tiff->block_bytes;
    for (int64_t x = 0; x < shape->width; x += layout->block_width) {
        const uint8_t *planes[PXF_MAX_CHANNELS + 1];
        for (int32_t plane = 0; plane < layout->samples.planes; plane++, next += tiff->block_bytes)
            planes[plane] = next;
        pxf_tiff_convert(&layout->samples, planes, pxf_min(layout->block_width, shape->width - x),
                         row + x * pxf_pixel_bytes(shape));
    }
}

static pxf_status read_tiff_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    tiff_decoder *tiff = reader->state;
    const int64_t width = reader->found.stored.width;
    if (y == 0)
        PXF_TRY(start_decoding(tiff, error));
    if (y % tiff->round_rows == 0) {
        tiff->round_start = y;
        PXF_TRY(decode_round(tiff, error));
    }
    if (tiff->method == BY_RENDERING)
        drop_alpha((const uint32_t *)(void *)tiff->round + (y - tiff->round_start) * width, width, row);
    else
        gather_row(tiff, y - tiff->round_start, row);
    return PXF_OK;
}

static void close_tiff(void *state) {
    tiff_decoder *tiff = state;
    if (tiff->pool)
        pxf_pool_destroy(tiff->pool);
    if (tiff->renderer.tif)
        pxf_libtiff.TIFFRGBAImageEnd(&tiff->renderer);
    for (int32_t i = 0; tiff->others && i < tiff->handle_count; i++)
        pxf_tiff_close(&tiff->others[i]);
    pxf_tiff_close(&tiff->first);
    if (tiff->mapping)
        munmap(tiff->mapping, (size_t)tiff->source->size);
    free(tiff->others);
    free(tiff->round);
}

static void close_tiff_file(void *file_state) {
    pxf_tiff_pages_free(file_state);
}

const pxf_decoder pxf_tiff_decoder = {.state_bytes = sizeof(tiff_decoder),
                                      .file_bytes = sizeof(pxf_tiff_pages),
                                      .seeks = true,
                                      .open = open_tiff,
                                      .read_row = read_tiff_row,
                                      .close = close_tiff,
                                      .close_file = close_tiff_file};
