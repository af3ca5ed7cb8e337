/* Decoding a round of rows by each method, and going on after damage where that is asked for. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/memory.h"
#include "io/tiff/decoder.h"

static pxf_tiff *handle_at(pxf_tiff_decoding *tiff, int32_t index) {
    return index ? &tiff->others[index - 1] : &tiff->first;
}

static pxf_status ready_handle(const pxf_tiff_decoding *tiff, pxf_tiff *handle, pxf_error *error) {
    if (handle->tiff)
        return PXF_OK;
    handle->mapped = tiff->mapping;
    /* What libtiff finds wrong with the directory was reported for the first handle. */
    pxf_error complaint;
    PXF_TRY(pxf_tiff_open_page(handle, &tiff->reader->source, &tiff->directory, &complaint, error));
    pxf_tiff_prepare(&tiff->layout, handle);
    return PXF_OK;
}

/* Not the file itself: were another program to shorten that, reading it would raise SIGBUS. */
static pxf_status map_copy(pxf_tiff_decoding *tiff, pxf_error *error) {
    pxf_source *source = &tiff->reader->source;
    PXF_TRY(pxf_source_make_private(source, error));
    if (source->memory)
        return PXF_OK;
    const size_t size = (size_t)source->size;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, source->descriptor, 0);
    if (mapping != MAP_FAILED) {
        tiff->mapping = mapping;
        pxf_tiff_directory_overlay(&tiff->directory, 0, mapping, size);
    }
    return PXF_OK;
}

pxf_status pxf_tiff_start_rounds(pxf_tiff_decoding *tiff, pxf_error *error) {
    PXF_TRY(pxf_alloc_pixels(tiff->round_bytes, "the TIFF's strips or tiles", (void **)&tiff->round, error));
    /* The handles that read by rows are all new, as the first has no mapping. */
    tiff->others = calloc((size_t)tiff->handle_count, sizeof *tiff->others);
    if (!tiff->others)
        return pxf_fail_memory(error, "the decoder");
    if (tiff->method == PXF_BY_BLOCKS)
        return pxf_pool_create(tiff->handle_count, &tiff->pool, error);
    if (tiff->method == PXF_BY_MAPPED_ROWS)
        PXF_TRY(map_copy(tiff, error));
    if (tiff->method == PXF_BY_ROWS || tiff->method == PXF_BY_MAPPED_ROWS)
        for (int32_t plane = 0; plane < tiff->handle_count; plane++)
            PXF_TRY(ready_handle(tiff, &tiff->others[plane], error));
    if (tiff->method != PXF_BY_RENDERING)
        return PXF_OK;
    char cause[1024] = "";
    if (!pxf_libtiff.TIFFRGBAImageBegin(&tiff->renderer, tiff->first.tiff, 1, cause))
        return pxf_fail(error, PXF_ERROR_FILE, "libtiff cannot make RGB of this TIFF: %.200s", cause);
    tiff->renderer.req_orientation = tiff->renderer.orientation;
    return PXF_OK;
}

static pxf_status read_encoded(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t number, uint8_t *block,
                               int64_t rows, pxf_error *error) {
    const tmsize_t bytes = rows * (tmsize_t)layout->block_row_bytes;
    const tmsize_t decoded = (layout->tiled ? pxf_libtiff.TIFFReadEncodedTile
                                            : pxf_libtiff.TIFFReadEncodedStrip)(handle->tiff, number, block, bytes);
    return pxf_tiff_check(handle, decoded == bytes, error);
}

static pxf_status read_block(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t number, uint8_t *block,
                             int64_t rows, pxf_error *error) {
    bool surplus;
    PXF_TRY(read_encoded(layout, handle, number, block, rows, error));
    PXF_TRY(pxf_tiff_add_to_checksum(layout, handle, block, rows, true, error));
    PXF_TRY(pxf_tiff_verify_block(layout, handle, number, &surplus, error));
    if (!surplus)
        return PXF_OK;
    /* libdeflate leaves out a repeat that goes on beyond the block's end, and zlib does not. */
    pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
    return read_encoded(layout, handle, number, block, rows, error);
}

/* Reads a damaged strip again for as long as its codec goes on, as that of a fax does after a bad line, and returns how
 * many rows those are. A checksum does not say where the damage is, so such a strip is lost whole unless the file's end
 * has cut it short. */
static int64_t salvage_rows(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t strip, uint8_t *block,
                            int64_t rows) {
    if (layout->tiled || pxf_tiff_is_unbroken(layout) ||
        (pxf_tiff_is_deflated(layout) && !pxf_tiff_reaches_end(handle, strip)))
        return 0;
    const int64_t top = strip % layout->down * layout->block_height;
    const uint16_t plane = (uint16_t)(strip / layout->down);
    /* libtiff starts a strip anew only to go back in it. */
    pxf_libtiff.TIFFReadScanline(handle->tiff, block, (uint32_t)top, plane);
    int64_t y = 0;
    while (y < rows && pxf_libtiff.TIFFReadScanline(handle->tiff, block + (size_t)y * layout->block_row_bytes,
                                                    (uint32_t)(top + y), plane) > 0)
        y++;
    pxf_tiff_check(handle, true, NULL);
    handle->skipped_bytes = 0;
    return y;
}

/* A failure stays in the handle, as its `damage`. */
static void decode_block(void *context, int64_t index, int32_t thread) {
    pxf_tiff_decoding *tiff = context;
    const pxf_tiff_layout *layout = &tiff->layout;
    pxf_tiff *handle = handle_at(tiff, thread);
    const bool tolerant = tiff->reader->options.tolerant;
    if (handle->damage.status != PXF_OK && (!tolerant || handle->damage.status != PXF_ERROR_FILE || !handle->tiff))
        return;
    if (ready_handle(tiff, handle, &handle->damage) != PXF_OK)
        return;
    const int64_t planes = layout->samples.planes, place = index / planes;
    const int64_t block_row = tiff->round_start / layout->block_height + place / layout->across;
    const uint32_t number =
        (uint32_t)((index % planes * layout->down + block_row) * layout->across + place % layout->across);
    const int64_t rows = pxf_tiff_block_rows(layout, block_row);
    uint8_t *block = tiff->round + (size_t)index * tiff->block_bytes;
    int64_t sound_rows = pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, number) ? rows : 0;
    pxf_error failure;
    if (sound_rows && read_block(layout, handle, number, block, rows, &failure) != PXF_OK) {
        if (handle->damage.status == PXF_OK || failure.status != PXF_ERROR_FILE)
            handle->damage = failure;
        sound_rows = tolerant ? salvage_rows(layout, handle, number, block, rows) : 0;
    }
    pxf_tiff_fill(&layout->samples, tiff->nodata, block + (size_t)sound_rows * layout->block_row_bytes,
                  (size_t)(rows - sound_rows) * layout->block_row_bytes);
}

static pxf_status decode_blocks(pxf_tiff_decoding *tiff, int64_t rows, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int64_t count = pxf_divide_up(rows, layout->block_height) * layout->across * layout->samples.planes;
    pxf_pool_run(tiff->pool, count, decode_block, tiff);
    for (int32_t i = 0; i < tiff->handle_count; i++) {
        const pxf_tiff *handle = handle_at(tiff, i);
        if (handle->damage.status != PXF_OK && !handle->tiff)
            return pxf_error_copy(error, &handle->damage);
        if (handle->damage.status != PXF_OK)
            PXF_TRY(pxf_reader_tolerate(tiff->reader, &handle->damage, error));
    }
    return PXF_OK;
}

/* Through libtiff, a row of a strip cannot be had without all of it. */
static pxf_status read_stored_row(pxf_tiff_decoding *tiff, uint32_t strip, uint8_t *row, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    pxf_source *source = &tiff->reader->source;
    const uint64_t bytes = tiff->block_bytes, place = (uint64_t)(tiff->round_start % layout->block_height) * bytes;
    const uint64_t start = pxf_libtiff.TIFFGetStrileOffset(tiff->first.tiff, strip) + tiff->directory.shift;
    if (place + bytes > pxf_libtiff.TIFFGetStrileByteCount(tiff->first.tiff, strip) || start > (uint64_t)source->size)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: a strip is too short for its rows");
    if (!pxf_source_read_at(source, (int64_t)(start + place), row, bytes))
        return pxf_source_fail(source, error);
    const size_t size = layout->predictor.sample_bytes;
    pxf_reorder(row, bytes / size, size, layout->big_endian);
    return PXF_OK;
}

static pxf_status read_coded_row(pxf_tiff_decoding *tiff, uint32_t strip, uint8_t *row, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    const int64_t plane = strip / layout->down, y = tiff->round_start % layout->block_height;
    pxf_tiff *handle = &tiff->others[plane];
    const int result = pxf_libtiff.TIFFReadScanline(handle->tiff, row, (uint32_t)tiff->round_start, (uint16_t)plane);
    PXF_TRY(pxf_tiff_check(handle, result > 0, error));
    PXF_TRY(pxf_tiff_add_to_checksum(layout, handle, row, 1, y == 0, error));
    bool surplus;
    const bool last = y + 1 == pxf_tiff_block_rows(layout, strip % layout->down);
    return last ? pxf_tiff_verify_block(layout, handle, strip, &surplus, error) : PXF_OK;
}

/* A plane's handle keeps its `damage` until the next strip. */
static pxf_status decode_rows(pxf_tiff_decoding *tiff, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    for (int32_t plane = 0; plane < layout->samples.planes; plane++) {
        const uint32_t strip = (uint32_t)(plane * layout->down + tiff->round_start / layout->block_height);
        uint8_t *row = tiff->round + (size_t)plane * tiff->block_bytes;
        pxf_error *damage = &tiff->others[plane].damage;
        if (tiff->round_start % layout->block_height == 0)
            damage->status = PXF_OK;
        if (damage->status == PXF_OK && pxf_libtiff.TIFFGetStrileByteCount(tiff->first.tiff, strip)) {
            if ((tiff->method == PXF_BY_STORED_ROWS ? read_stored_row : read_coded_row)(tiff, strip, row, damage) ==
                PXF_OK)
                continue;
            PXF_TRY(pxf_reader_tolerate(tiff->reader, damage, error));
        }
        pxf_tiff_fill(&layout->samples, tiff->nodata, row, tiff->block_bytes);
    }
    tiff->mapped_bytes_read += tiff->round_bytes;
    if (tiff->mapping && tiff->mapped_bytes_read >= PXF_TIFF_MAPPED_BYTES) {
        madvise(tiff->mapping, (size_t)tiff->reader->source.size, MADV_DONTNEED);
        tiff->mapped_bytes_read = 0;
    }
    return PXF_OK;
}

static pxf_status render_blocks(pxf_tiff_decoding *tiff, int64_t rows, pxf_error *error) {
    const pxf_tiff_layout *layout = &tiff->layout;
    tiff->renderer.row_offset = (int)tiff->round_start;
    const int result = pxf_libtiff.TIFFRGBAImageGet(&tiff->renderer, (void *)tiff->round,
                                                    (uint32_t)layout->samples.shape.width, (uint32_t)rows);
    PXF_TRY(pxf_tiff_check(&tiff->first, result, error));
    /* The renderer does not show the rows as they are stored, so there is no checksum of them. */
    for (int64_t i = 0; i < layout->across * layout->samples.planes; i++) {
        const int64_t block_row = i / layout->across * layout->down + tiff->round_start / layout->block_height;
        bool surplus;
        PXF_TRY(pxf_tiff_verify_block(layout, &tiff->first, (uint32_t)(block_row * layout->across + i % layout->across),
                                      &surplus, error));
    }
    return PXF_OK;
}

pxf_status pxf_tiff_decode_round(pxf_tiff_decoding *tiff, pxf_error *error) {
    const int64_t rows = pxf_min(tiff->round_rows, tiff->layout.samples.shape.height - tiff->round_start);
    if (tiff->method != PXF_BY_RENDERING)
        return tiff->method == PXF_BY_BLOCKS ? decode_blocks(tiff, rows, error) : decode_rows(tiff, error);
    pxf_error damage;
    if (render_blocks(tiff, rows, &damage) == PXF_OK)
        return PXF_OK;
    memset(tiff->round, 0, tiff->round_bytes);
    return pxf_reader_tolerate(tiff->reader, &damage, error);
}

void pxf_tiff_end_rounds(pxf_tiff_decoding *tiff) {
    pxf_pool_destroy(tiff->pool);
    if (tiff->renderer.tif)
        pxf_libtiff.TIFFRGBAImageEnd(&tiff->renderer);
    for (int32_t i = 0; tiff->others && i < tiff->handle_count; i++)
        pxf_tiff_close(&tiff->others[i]);
    if (tiff->mapping)
        munmap(tiff->mapping, (size_t)tiff->reader->source.size);
    free(tiff->others);
    free(tiff->round);
}
