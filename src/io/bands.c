/* Cutting the rows that a writer is given into bands, and encoding those on several threads. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/samples.h"
#include "io/writer.h"

enum {
    /* The threads wait for each other at the end of a round, which costs less the more bands it has. */
    BANDS_PER_THREAD = 4,
    LARGE_BAND_BYTES = 2 << 20, /* a thread takes just one band of this size in a round */
    CODEC_BYTES = 1 << 20       /* a thread's tables and stack */
};

size_t pxf_bands_plan(const pxf_writer *writer, pxf_band_queue *queue) {
    const int64_t bands = pxf_divide_up(writer->shape.height, writer->band_rows);
    const size_t band_bytes = (size_t)pxf_min(writer->band_rows, writer->shape.height) * writer->row_bytes;
    const size_t each = band_bytes < LARGE_BAND_BYTES ? BANDS_PER_THREAD : 1;
    /* Each band is held as rows and as encoded bytes, which for noise are a little longer. A thread's scratch is one
     * more band. */
    const size_t thread_bytes = each * (2 * band_bytes + band_bytes / 2) + band_bytes + CODEC_BYTES;
    queue->threads = bands == 1 ? 1 : (int32_t)pxf_min(bands, pxf_threads_within(&writer->options, thread_bytes));
    /* A single thread goes band by band, and so takes most rows from where they are, without a copy. */
    queue->capacity = queue->threads == 1 ? 1 : pxf_min(bands, queue->threads * (int64_t)each);
    return (size_t)queue->threads * thread_bytes + writer->row_bytes;
}

pxf_status pxf_bands_start(pxf_writer *writer, pxf_error *error) {
    pxf_band_queue *queue = &writer->queue;
    if (queue->pool)
        return PXF_OK;
    pxf_bands_plan(writer, queue);
    queue->bands = calloc((size_t)queue->capacity, sizeof *queue->bands);
    queue->scratch = calloc((size_t)queue->threads, sizeof *queue->scratch);
    queue->above = malloc(writer->row_bytes);
    if (!queue->bands || !queue->scratch || !queue->above)
        return pxf_fail_memory(error, "the encoder");
    return pxf_pool_create(queue->threads, &queue->pool, error);
}

void pxf_bands_release(pxf_band_queue *queue) {
    pxf_pool_destroy(queue->pool);
    for (int64_t i = 0; queue->bands && i < queue->capacity; i++)
        pxf_bytes_free(&queue->bands[i].coded);
    for (int32_t i = 0; queue->scratch && i < queue->threads; i++)
        pxf_bytes_free(&queue->scratch[i]);
    free(queue->bands);
    free(queue->scratch);
    free(queue->above);
    free(queue->waiting);
    *queue = (pxf_band_queue){0};
}

static void encode_band(void *context, int64_t index, int32_t thread) {
    const pxf_writer *writer = context;
    pxf_band *band = &writer->queue.bands[index];
    band->scratch = &writer->queue.scratch[thread];
    band->scratch->size = band->coded.size = 0;
    band->failure.status = writer->format->encoder->encode(writer, band, &band->failure);
    if (band->scratch->failed || band->coded.failed)
        band->failure.status = pxf_fail_memory(&band->failure, "the encoder");
}

static pxf_status put_band(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    if (band->failure.status != PXF_OK)
        return pxf_error_copy(error, &band->failure);
    const pxf_encoder *encoder = writer->format->encoder;
    return encoder->put ? encoder->put(writer, band, error)
                        : pxf_sink_write(&writer->sink, band->coded.data, band->coded.size, error);
}

static pxf_status encode_round(pxf_writer *writer, const uint8_t *rows, int64_t stride, int64_t height,
                               pxf_error *error) {
    pxf_band_queue *queue = &writer->queue;
    const int64_t count = pxf_divide_up(height, writer->band_rows);
    for (int64_t i = 0, y = 0; i < count; i++, y += writer->band_rows) {
        pxf_band *band = &queue->bands[i];
        band->first_row = queue->encoded_rows + y;
        band->height = pxf_min(writer->band_rows, height - y);
        band->width = writer->shape.width;
        band->rows = rows + y * stride;
        band->stride = stride;
        band->above = i ? band->rows - stride : band->first_row ? queue->above : NULL;
    }
    pxf_pool_run(queue->pool, count, encode_band, writer);
    PXF_TRY(pxf_check_interrupt(error));
    for (int64_t i = 0; i < count; i++)
        PXF_TRY(put_band(writer, &queue->bands[i], error));
    memcpy(queue->above, rows + (height - 1) * stride, writer->row_bytes);
    queue->encoded_rows += height;
    return PXF_OK;
}

static int64_t next_round_rows(const pxf_writer *writer) {
    return pxf_min(writer->queue.capacity * writer->band_rows, writer->shape.height - writer->queue.encoded_rows);
}

pxf_status pxf_bands_room(pxf_writer *writer, pxf_image *room, pxf_error *error) {
    pxf_band_queue *queue = &writer->queue;
    PXF_TRY(pxf_bands_start(writer, error));
    pxf_shape shape = writer->shape;
    shape.height = next_round_rows(writer);
    if (!queue->waiting)
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&shape), "the encoder's rows", &queue->waiting, error));
    *room = pxf_image_wrap(&shape, queue->waiting);
    return PXF_OK;
}

pxf_status pxf_bands_add(pxf_writer *writer, const pxf_image *rows, pxf_error *error) {
    pxf_band_queue *queue = &writer->queue;
    PXF_TRY(pxf_bands_start(writer, error));
    for (int64_t y = 0, taken; y < rows->shape.height; y += taken) {
        const int64_t round = next_round_rows(writer);
        if (!round)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "there are more rows than the page has");
        taken = pxf_min(round - queue->waiting_rows, rows->shape.height - y);
        if (taken == round && pxf_image_rows_packed(rows)) {
            PXF_TRY(encode_round(writer, (const uint8_t *)pxf_image_row(rows, 0, y), rows->stride_y, round, error));
            continue;
        }
        pxf_image room;
        PXF_TRY(pxf_bands_room(writer, &room, error));
        pxf_image_gather(rows, y * rows->shape.width, taken * rows->shape.width,
                         pxf_image_row(&room, 0, queue->waiting_rows));
        queue->waiting_rows = (queue->waiting_rows + taken) % round;
        if (!queue->waiting_rows)
            PXF_TRY(encode_round(writer, queue->waiting, (int64_t)writer->row_bytes, round, error));
    }
    return PXF_OK;
}

pxf_status pxf_band_pack_bits(const pxf_writer *writer, const pxf_band *band, bool black_is_set, size_t lead,
                              pxf_bytes *out, pxf_error *error) {
    const size_t width = (size_t)band->width;
    for (int64_t y = 0; y < band->height; y++) {
        uint8_t *bits = pxf_bytes_extend(out, lead + (width + 7) / 8);
        if (!bits)
            return pxf_fail_memory(error, "the encoder");
        memset(bits, 0, lead);
        const size_t stray = pxf_pack_bits(pxf_band_row(band, y), width, black_is_set, bits + lead);
        if (stray < width)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "%s at a bit a pixel holds only 0 and 255, but the pixel (%zu, %" PRId64
                            ") is %d; end the pipeline with 'threshold 127'",
                            writer->format->title, (size_t)band->first_column + stray, band->first_row + y,
                            pxf_band_row(band, y)[stray]);
    }
    return PXF_OK;
}

pxf_status pxf_band_put_bottom_up(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    const int64_t rows_below = writer->shape.height - band->first_row - band->height;
    const int64_t offset = writer->sink.size + rows_below * ((int64_t)band->coded.size / band->height);
    return pxf_sink_write_at(&writer->sink, offset, band->coded.data, band->coded.size, error);
}
