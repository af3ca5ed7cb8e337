/* A page with tiles, a mask or overviews. Its rows wait until they fill blocks, which the writer's threads encode and
 * halve for the next level. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/deflate/deflate.h"
#include "io/samples.h"
#include "io/tiff/encoder.h"

enum {
    /* As GDAL's. */
    TILE_SIDE = 256,
    COG_TILE_SIDE = 512,
    /* An input's tiles are kept if their sides are multiples of the first, as TIFF demands, up to the second. */
    TILE_UNIT = 16,
    MAX_TILE_SIDE = 1024
};

static pxf_tiff_page *page_of(const pxf_writer *writer) {
    return &((pxf_tiff_encoding *)writer->state)->pages[writer->page];
}

static int64_t tile_side(const pxf_writer *writer, int64_t inputs) {
    if (writer->options.cog)
        return COG_TILE_SIDE;
    return inputs && inputs % TILE_UNIT == 0 && inputs <= MAX_TILE_SIDE ? inputs : TILE_SIDE;
}

static void choose_blocks(const pxf_writer *writer, pxf_tiff_page *page) {
    const pxf_page *origin = writer->origin ? &writer->origin->found : NULL;
    page->tiled = writer->options.tiled || writer->options.cog || (origin && origin->tile_width);
    page->block_width = page->tiled ? tile_side(writer, origin ? origin->tile_width : 0) : writer->shape.width;
    page->block_height = page->tiled ? tile_side(writer, origin ? origin->tile_height : 0) : writer->band_rows;
    page->mask_planes = writer->mask.planes;
    page->level_count = 1;
    /* The smallest overview is one tile. */
    for (int64_t side = pxf_max(writer->shape.width, writer->shape.height); writer->options.cog && side > COG_TILE_SIDE;
         side = pxf_divide_up(side, 2))
        page->level_count++;
}

static int64_t blocks_across(const pxf_tiff_page *page, const pxf_tiff_level *level) {
    return pxf_divide_up(level->width, page->block_width);
}

pxf_status pxf_tiff_plan_blocks(pxf_writer *writer, size_t *row_bytes, size_t *blocks, pxf_error *error) {
    pxf_tiff_page *page = page_of(writer);
    choose_blocks(writer, page);
    page->levels = calloc((size_t)page->level_count, sizeof *page->levels);
    if (!page->levels)
        return pxf_fail_memory(error, "the encoder");
    writer->takes_rows = page->tiled || page->mask_planes;
    const int64_t pixel_bytes = pxf_pixel_bytes(&writer->shape);
    *row_bytes = page->mask_planes || writer->options.cog ? 2 * (size_t)PXF_SPOOL_BYTES : 0;
    *blocks = 0;
    for (int32_t i = 0; i < page->level_count; i++) {
        pxf_tiff_level *level = &page->levels[i];
        level->width = pxf_divide_up(writer->shape.width, INT64_C(1) << i);
        level->height = pxf_divide_up(writer->shape.height, INT64_C(1) << i);
        const int64_t across = blocks_across(page, level);
        level->stride = across * page->block_width * pixel_bytes;
        level->valid_stride = across * page->block_width * page->mask_planes;
        *row_bytes += writer->takes_rows ? (size_t)((level->stride + level->valid_stride) * page->block_height) : 0;
        *blocks += (size_t)(across * pxf_divide_up(level->height, page->block_height) * (1 + page->mask_planes));
    }
    /* The queue's threads and memory go by the size of a band. */
    if (page->tiled)
        writer->band_rows =
            pxf_divide_up(page->block_width * page->block_height * pixel_bytes, (int64_t)writer->row_bytes);
    return PXF_OK;
}

/* All levels have room for as many rows, so that two rounds of one fill the next, unless they are not that high. */
static pxf_status make_room(pxf_writer *writer, pxf_error *error) {
    pxf_tiff_page *page = page_of(writer);
    PXF_TRY(pxf_bands_start(writer, error));
    const int64_t rows = pxf_divide_up(writer->queue.capacity, blocks_across(page, page->levels)) * page->block_height;
    for (pxf_tiff_level *level = page->levels; level < page->levels + page->level_count; level++) {
        level->room = pxf_min(rows, pxf_round_up(level->height, page->block_height));
        level->samples = calloc((size_t)level->room, (size_t)(level->stride + level->valid_stride));
        if (!level->samples)
            return pxf_fail_memory(error, "the encoder's rows");
        level->valid = level->samples + level->room * level->stride;
    }
    return PXF_OK;
}

/* Some blocks of a level's waiting rows, one for each band of the queue. */
typedef struct batch {
    pxf_writer *writer;
    const pxf_tiff_page *page;
    pxf_tiff_level *level;
    int64_t first;
} batch;

static bool has_overview(const batch *job) {
    return job->level + 1 < job->page->levels + job->page->level_count;
}

/* What a tile holds beyond the picture is 0, but an edge to that would ring in JPEG. */
static void pad_tile(const batch *job, pxf_region part, uint8_t *first) {
    const int64_t stride = job->level->stride, pixel = pxf_pixel_bytes(&job->writer->shape);
    const bool repeats = ((const pxf_tiff_encoding *)job->writer->state)->coding.compression == COMPRESSION_JPEG;
    const size_t bytes = (size_t)(job->page->block_width * pixel);
    for (int64_t y = 0; repeats && y < part.height; y++)
        for (int64_t x = part.width; x % PXF_JPEG_UNIT_ROWS; x++)
            memcpy(first + y * stride + x * pixel, first + y * stride + (x - 1) * pixel, (size_t)pixel);
    for (int64_t y = part.height; y < job->page->block_height; y++)
        if (repeats)
            memcpy(first + y * stride, first + (y - 1) * stride, bytes);
        else
            memset(first + y * stride, 0, bytes);
}

/* `spare` has room for a row of bytes. */
static void pack_plane(const batch *job, pxf_region part, const pxf_band *band, int32_t plane, uint8_t *spare,
                       uint8_t *bits) {
    const int64_t planes = job->page->mask_planes, row_bytes = pxf_divide_up(band->width, 8);
    memset(bits, 0, (size_t)(band->height * row_bytes));
    for (int64_t y = 0; y < part.height; y++) {
        const uint8_t *valid = job->level->valid + (part.y + y) * job->level->valid_stride + part.x * planes + plane;
        for (int64_t x = 0; planes > 1 && x < part.width; x++)
            spare[x] = valid[x * planes];
        pxf_pack_bits(planes > 1 ? spare : valid, (size_t)part.width, false, bits + y * row_bytes);
    }
}

/* Appends each plane and gives its size, which is 0 for one that is the same as the first. */
static void encode_mask(const batch *job, pxf_region part, pxf_band *band, uint64_t *sizes) {
    const size_t bytes = (size_t)(band->height * pxf_divide_up(band->width, 8));
    band->scratch->size = 0;
    uint8_t *first = pxf_bytes_extend(band->scratch, 2 * bytes + (size_t)band->width);
    for (int32_t plane = 0; first && plane < job->page->mask_planes; plane++) {
        uint8_t *bits = plane ? first + bytes : first;
        const size_t before = band->coded.size;
        pack_plane(job, part, band, plane, first + 2 * bytes, bits);
        if (!plane || memcmp(bits, first, bytes) != 0)
            pxf_deflate_zlib(bits, bytes, PXF_DEFLATE_FAST, &band->coded);
        sizes[plane] = band->coded.size - before;
    }
}

/* The band's `coded` gets the block, the planes of its mask, and last the size of each of those. */
static void encode_block(void *context, int64_t index, int32_t thread) {
    const batch *job = context;
    const pxf_tiff_page *page = job->page;
    const pxf_tiff_level *level = job->level;
    const pxf_writer *writer = job->writer;
    const int64_t across = blocks_across(page, level), number = job->first + index;
    pxf_region part = {.x = number % across * page->block_width, .y = number / across * page->block_height};
    part.width = pxf_min(page->block_width, level->width - part.x);
    part.height = pxf_min(page->block_height, level->held - part.y);
    uint8_t *first = level->samples + part.y * level->stride + part.x * pxf_pixel_bytes(&writer->shape);
    if (has_overview(job))
        pxf_tiff_halve(writer, level, part, level + 1);
    if (page->tiled)
        pad_tile(job, part, first);
    pxf_band *band = &writer->queue.bands[index];
    *band = (pxf_band){.first_row = level->top + part.y,
                       .height = page->tiled ? page->block_height : part.height,
                       .first_column = part.x,
                       .width = page->block_width,
                       .rows = first,
                       .stride = level->stride,
                       .scratch = &writer->queue.scratch[thread],
                       .coded = band->coded};
    band->scratch->size = band->coded.size = 0;
    const pxf_strip_coding *coding = &((const pxf_tiff_encoding *)writer->state)->coding;
    band->failure.status = pxf_tiff_encode_strip(writer, coding, band, &band->failure);
    uint64_t sizes[1 + PXF_MAX_CHANNELS] = {band->coded.size};
    if (page->mask_planes)
        encode_mask(job, part, band, sizes + 1);
    pxf_bytes_append(&band->coded, sizes, (size_t)(1 + page->mask_planes) * sizeof *sizes);
    if (band->scratch->failed || band->coded.failed)
        band->failure.status = pxf_fail_memory(&band->failure, "the encoder");
}

/* Gives the offset of the bytes, as the level's lists count it. */
static pxf_status put_part(const batch *job, bool is_mask, const uint8_t *bytes, uint64_t size, uint64_t *offset,
                           pxf_error *error) {
    pxf_writer *writer = job->writer;
    pxf_spool *spool = &((pxf_tiff_encoding *)writer->state)->spool;
    if (!writer->options.cog) {
        *offset = is_mask ? pxf_spool_size(spool) : (uint64_t)writer->sink.size;
        return is_mask ? pxf_spool_append(spool, bytes, size, error)
                       : pxf_sink_write(&writer->sink, bytes, size, error);
    }
    uint8_t leader[PXF_COG_FRAME_BYTES];
    pxf_store_integer(leader, size, sizeof leader, false);
    *offset = job->level->bytes + sizeof leader;
    job->level->bytes += size + 2 * sizeof leader;
    PXF_TRY(pxf_spool_append(spool, leader, sizeof leader, error));
    PXF_TRY(pxf_spool_append(spool, bytes, size, error));
    return pxf_spool_append(spool, size < sizeof leader ? leader : bytes + size - sizeof leader, sizeof leader, error);
}

static pxf_status put_block(const batch *job, const pxf_band *band, pxf_error *error) {
    if (band->failure.status != PXF_OK)
        return pxf_error_copy(error, &band->failure);
    pxf_tiff_page *page = page_of(job->writer);
    uint64_t sizes[1 + PXF_MAX_CHANNELS];
    const size_t count = (size_t)page->mask_planes + 1;
    memcpy(sizes, band->coded.data + band->coded.size - count * sizeof *sizes, count * sizeof *sizes);
    const uint8_t *bytes = band->coded.data;
    pxf_tiff_extent first_plane = {0};
    for (size_t i = 0; i < count; bytes += sizes[i++]) {
        pxf_tiff_extent extent = sizes[i] ? (pxf_tiff_extent){0, sizes[i]} : first_plane;
        if (sizes[i])
            PXF_TRY(put_part(job, i > 0, bytes, sizes[i], &extent.offset, error));
        first_plane = i == 1 ? extent : first_plane;
        page->planes_differ |= i > 1 && sizes[i];
        pxf_tiff_add_extent(i ? &job->level->mask_blocks : &job->level->blocks, extent.offset, extent.size);
    }
    return PXF_OK;
}

/* Writes the level's waiting rows, and those of the next levels that this completes. */
static pxf_status write_level(pxf_writer *writer, pxf_tiff_level *level, pxf_error *error) {
    const pxf_spool *spool = &((const pxf_tiff_encoding *)writer->state)->spool;
    batch job = {writer, page_of(writer), level, 0};
    const int64_t blocks = blocks_across(job.page, level) * pxf_divide_up(level->held, job.page->block_height);
    const uint64_t start = pxf_spool_size(spool);
    for (int64_t count; job.first < blocks; job.first += count) {
        count = pxf_min(blocks - job.first, writer->queue.capacity);
        pxf_pool_run(writer->queue.pool, count, encode_block, &job);
        PXF_TRY(pxf_check_interrupt(error));
        for (int64_t i = 0; i < count; i++)
            PXF_TRY(put_block(&job, &writer->queue.bands[i], error));
    }
    if (writer->options.cog)
        pxf_tiff_add_extent(&level->spooled, start, pxf_spool_size(spool) - start);
    if (level->blocks.failed || level->mask_blocks.failed || level->spooled.failed)
        return pxf_fail_memory(error, "the list of strips or tiles");
    const int64_t halved = pxf_divide_up(level->held, 2);
    level->top += level->held;
    level->held = 0;
    if (!has_overview(&job))
        return PXF_OK;
    pxf_tiff_level *next = level + 1;
    next->held += halved;
    return next->held == next->room || next->top + next->held == next->height ? write_level(writer, next, error)
                                                                              : PXF_OK;
}

pxf_status pxf_tiff_take_rows(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    pxf_tiff_level *level = page_of(writer)->levels;
    if (rows->shape.height > level->height - writer->queue.encoded_rows)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there are more rows than the page has");
    if (!level->samples)
        PXF_TRY(make_room(writer, error));
    for (int64_t y = 0; y < rows->shape.height; y++) {
        uint8_t *samples = level->samples + level->held * level->stride;
        if (writer->mask.planes)
            pxf_missing_split_row(writer, rows, y, samples, level->valid + level->held * level->valid_stride);
        else
            pxf_image_gather(rows, y * level->width, level->width, samples);
        if (++level->held == level->room || level->top + level->held == level->height)
            PXF_TRY(write_level(writer, level, error));
    }
    writer->queue.encoded_rows += rows->shape.height;
    return PXF_OK;
}

void pxf_tiff_free_rows(pxf_tiff_page *page) {
    for (int32_t i = 0; page->levels && i < page->level_count; i++) {
        free(page->levels[i].samples);
        page->levels[i].samples = NULL;
    }
}

void pxf_tiff_free_page(pxf_tiff_page *page) {
    pxf_tiff_free_rows(page);
    for (int32_t i = 0; page->levels && i < page->level_count; i++) {
        pxf_bytes_free(&page->levels[i].blocks);
        pxf_bytes_free(&page->levels[i].mask_blocks);
        pxf_bytes_free(&page->levels[i].spooled);
    }
    pxf_tags_free(&page->tags);
    free(page->levels);
}
