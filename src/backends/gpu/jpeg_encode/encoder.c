#include "backends/gpu/jpeg_encode/encoder.h"

#include <stdlib.h>

#include "backends/gpu/jpeg_encode/kernels.h"
#include "backends/gpu/jpeg_encode/kernels/jpeg_encoding.h"
#include "backends/gpu/kernel_store.h"
#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"

enum {
    /* Enough work groups are started for blocks of so many bytes. Those of a longer band take several chunks each. */
    USUAL_BLOCK_BYTES = 16,
    MOST_BLOCK_BYTES = 4 * (PXF_JPEG_AC_WORDS + 1),
    MOST_BANDS = 65536 / 16,
    /* A scan's memory grows by one part in so many more than it must, since the next may be a little longer. */
    HEADROOM = 2,
    ARRAY_ALIGNMENT = 256,
    MARKER_BYTES = 2,
    FIRST_RESTART = 0xD0,
    RESTART_MARKERS = 8,
    END_OF_IMAGE = 0xD9
};

/* What passes between host and device, besides the scan. */
typedef struct exchange {
    pxf_jpeg_encoding encoding;
    uint32_t band_bytes[MOST_BANDS];
    int64_t band_starts[MOST_BANDS + 1];
} exchange;

/* On the device, pinned on the host, or both. */
typedef struct buffer {
    void *memory;
    pxf_pinned host;
    size_t bytes;
} buffer;

struct pxf_gpu_jpeg_encoder {
    pxf_gpu *gpu;
    void *kernels[PXF_JPEG_ENCODER_KERNELS];
    buffer exchange, work, scan;
};

pxf_status pxf_gpu_jpeg_encoder_create(pxf_device *device, pxf_gpu_jpeg_encoder **encoder, pxf_error *error) {
    *encoder = calloc(1, sizeof **encoder);
    if (!*encoder)
        return pxf_fail_memory(error, "the encoder");
    (*encoder)->gpu = (pxf_gpu *)device;
    return PXF_OK;
}

static void release(pxf_gpu *gpu, buffer *b) {
    if (b->memory)
        gpu->driver->deallocate(gpu, b->memory);
    if (b->host.data)
        gpu->driver->free_pinned(&gpu->device, &b->host);
    *b = (buffer){0};
}

void pxf_gpu_jpeg_encoder_destroy(pxf_gpu_jpeg_encoder *encoder) {
    if (!encoder)
        return;
    release(encoder->gpu, &encoder->exchange);
    release(encoder->gpu, &encoder->work);
    release(encoder->gpu, &encoder->scan);
    free(encoder);
}

static pxf_status grow(pxf_gpu *gpu, buffer *b, int64_t bytes, int64_t spare, bool on_host_too, pxf_error *error) {
    if ((size_t)bytes <= b->bytes)
        return PXF_OK;
    release(gpu, b);
    const size_t size = (size_t)(bytes + spare);
    PXF_TRY(gpu->driver->allocate(gpu, size, NULL, &b->memory, error));
    pxf_pinned host = {0};
    if (on_host_too)
        PXF_TRY(gpu->driver->allocate_pinned(&gpu->device, size, &host, error));
    *b = (buffer){b->memory, host, size};
    return PXF_OK;
}

/* Blocks without subsampling, each with its words in the work buffer and a scan as long as that of noise. */
int64_t pxf_gpu_jpeg_encoder_bytes(const pxf_shape *shape) {
    const int64_t blocks = pxf_divide_up(shape->width, 8) * pxf_divide_up(shape->height, 8) * shape->channels;
    return blocks * (4 * (PXF_JPEG_AC_WORDS + 3) + 128) + (int64_t)sizeof(exchange);
}

static void assign_codes(const pxf_jpeg_huffman_table *table, unsigned *codes) {
    const uint8_t *symbol = table->symbols;
    for (unsigned length = 1, code = 0; length <= 16; length++, code *= 2)
        for (int i = 0; i < table->counts[length - 1]; i++)
            codes[*symbol++] = code++ << PXF_JPEG_LENGTH_BITS | length;
}

static void fill_tables(pxf_jpeg_encoding *encoding, const pxf_jpeg_coding *coding) {
    for (int t = 0; t < 2; t++) {
        pxf_jpeg_coding_tables *tables = &encoding->tables[t];
        /* The DCT's results are 8 times too large. */
        for (int i = 0; i < 64; i++) {
            const unsigned divisor = 8U * coding->tables[t].quantisation[i];
            tables->divisors[i] = (pxf_jpeg_divisor){divisor / 2, UINT32_MAX / divisor + 1};
        }
        assign_codes(&coding->tables[t].dc, tables->dc_codes);
        assign_codes(&coding->tables[t].ac, tables->ac_codes);
    }
}

static int32_t band_count(const pxf_jpeg_encoding *encoding) {
    return (int32_t)pxf_divide_up(encoding->blocks, encoding->band_blocks);
}

static int64_t add_array(int64_t *bytes, int64_t words) {
    const int64_t start = *bytes;
    *bytes += pxf_round_up(4 * words, ARRAY_ALIGNMENT);
    return start;
}

/* Returns the bytes of the work buffer. */
static int64_t lay_out(pxf_jpeg_encoding *e, const pxf_shape *shape, const pxf_jpeg_coding *coding,
                       int64_t chunk_bytes) {
    const int64_t side = coding->subsampled ? 16 : 8, mcu_rows = pxf_divide_up(shape->height, side);
    *e = (pxf_jpeg_encoding){.width = (int)shape->width,
                             .height = (int)shape->height,
                             .mcus_across = (int)pxf_divide_up(shape->width, side),
                             .mcu_blocks = coding->subsampled ? 6 : shape->channels};
    e->mcus = e->mcus_across * (int)mcu_rows;
    e->blocks = e->mcus * e->mcu_blocks;
    e->band_blocks = (int)pxf_min(coding->band_rows / side, mcu_rows) * e->mcus_across * e->mcu_blocks;
    e->band_chunks = (int)pxf_divide_up((int64_t)e->band_blocks * MOST_BLOCK_BYTES, chunk_bytes);
    e->band_groups = (int)pxf_divide_up((int64_t)e->band_blocks * USUAL_BLOCK_BYTES, chunk_bytes);
    const int64_t bands = band_count(e);
    int64_t bytes = 0;
    e->band_bytes_at = add_array(&bytes, bands);
    e->band_starts_at = add_array(&bytes, 2 * bands);
    e->stuffing_at = add_array(&bytes, bands * e->band_chunks);
    e->summaries_at = add_array(&bytes, e->blocks);
    e->dc_codes_at = add_array(&bytes, e->blocks);
    e->ends_at = add_array(&bytes, e->blocks);
    e->ac_codes_at = add_array(&bytes, (int64_t)e->blocks * PXF_JPEG_AC_WORDS);
    return bytes;
}

static pxf_status load_kernel(pxf_gpu_jpeg_encoder *encoder, pxf_jpeg_encoder_kernel kernel, pxf_error *error) {
    pxf_text source;
    pxf_status status = pxf_jpeg_encoder_source(&encoder->gpu->traits, kernel, &source, error);
    if (status == PXF_OK)
        status = pxf_gpu_get_kernel(encoder->gpu, source.chars, &encoder->kernels[kernel], error);
    pxf_text_free(&source);
    return status;
}

static pxf_status launch(pxf_gpu_jpeg_encoder *encoder, pxf_jpeg_encoder_kernel kernel, int64_t groups,
                         const pxf_image *image, void *stream, pxf_error *error) {
    if (!encoder->kernels[kernel])
        PXF_TRY(load_kernel(encoder, kernel, error));
    void *work = encoder->work.memory;
    pxf_ready_launch ready = {
        .launch = &(pxf_launch){.threads = pxf_jpeg_encoder_threads(&encoder->gpu->traits, kernel)},
        .kernel = encoder->kernels[kernel],
        .blocks = (uint32_t)groups,
        .buffers = {image->data, image->data, kernel == PXF_JPEG_WRITE_BYTES ? encoder->scan.memory : work, work,
                    encoder->exchange.memory},
        .arguments = {.source = {image->offset, image->stride_x, image->stride_y, image->stride_channel, 0},
                      .source_packed = pxf_image_rows_packed(image)}};
    return encoder->gpu->driver->launch(encoder->gpu, &ready, stream, error);
}

/* Codes the blocks, and waits for each band's size. */
static pxf_status measure_bands(pxf_gpu_jpeg_encoder *encoder, const pxf_image *image, void *stream, pxf_error *error) {
    pxf_gpu *gpu = encoder->gpu;
    exchange *host = encoder->exchange.host.data;
    const pxf_jpeg_encoding *e = &host->encoding;
    const int64_t bands = band_count(e);
    const pxf_jpeg_encoder_kernel code = e->mcu_blocks == 1   ? PXF_JPEG_CODE_GRAY
                                         : e->mcu_blocks == 3 ? PXF_JPEG_CODE_444
                                                              : PXF_JPEG_CODE_420;
    PXF_TRY(gpu->driver->start_upload(gpu, e, encoder->exchange.memory, 0, sizeof *e, stream, error));
    PXF_TRY(launch(encoder, code, pxf_divide_up(e->blocks, pxf_jpeg_encoder_threads(&gpu->traits, code)), image, stream,
                   error));
    PXF_TRY(launch(encoder, PXF_JPEG_PLACE_BLOCKS, bands, image, stream, error));
    PXF_TRY(launch(encoder, PXF_JPEG_COUNT_BYTES, bands * e->band_groups, image, stream, error));
    return gpu->driver->download(gpu, host->band_bytes, encoder->work.memory, e->band_bytes_at,
                                 (size_t)bands * sizeof *host->band_bytes, stream, error);
}

static pxf_status write_bands(pxf_gpu_jpeg_encoder *encoder, const pxf_image *image, void *stream, pxf_bytes *scan,
                              pxf_error *error) {
    pxf_gpu *gpu = encoder->gpu;
    exchange *host = encoder->exchange.host.data;
    const pxf_jpeg_encoding *e = &host->encoding;
    const int64_t bands = band_count(e);
    int64_t *starts = host->band_starts;
    starts[0] = 0;
    for (int64_t i = 0; i < bands; i++)
        starts[i + 1] = starts[i] + host->band_bytes[i] + MARKER_BYTES;
    PXF_TRY(grow(gpu, &encoder->scan, starts[bands], starts[bands] / HEADROOM, true, error));
    PXF_TRY(gpu->driver->start_upload(gpu, starts, encoder->work.memory, e->band_starts_at,
                                      (size_t)bands * sizeof *starts, stream, error));
    PXF_TRY(launch(encoder, PXF_JPEG_WRITE_BYTES, bands * e->band_groups, image, stream, error));
    uint8_t *bytes = encoder->scan.host.data;
    PXF_TRY(gpu->driver->download(gpu, bytes, encoder->scan.memory, 0, (size_t)starts[bands], stream, error));
    for (int64_t i = 0; i < bands; i++) {
        uint8_t *marker = bytes + starts[i + 1] - MARKER_BYTES;
        marker[0] = 0xFF;
        marker[1] = (uint8_t)(i + 1 < bands ? FIRST_RESTART + i % RESTART_MARKERS : END_OF_IMAGE);
    }
    *scan = (pxf_bytes){.data = bytes, .size = (size_t)starts[bands]};
    return PXF_OK;
}

pxf_status pxf_gpu_jpeg_encode(pxf_gpu_jpeg_encoder *encoder, const pxf_image *image, const pxf_jpeg_coding *coding,
                               void *stream, pxf_bytes *scan, pxf_error *error) {
    pxf_gpu *gpu = encoder->gpu;
    PXF_TRY(grow(gpu, &encoder->exchange, sizeof(exchange), 0, true, error));
    pxf_jpeg_encoding *encoding = &((exchange *)encoder->exchange.host.data)->encoding;
    const int64_t threads = pxf_jpeg_encoder_threads(&gpu->traits, PXF_JPEG_WRITE_BYTES);
    const int64_t work_bytes = lay_out(encoding, &image->shape, coding, threads * PXF_JPEG_PIECE_BYTES);
    fill_tables(encoding, coding);
    PXF_TRY(grow(gpu, &encoder->work, work_bytes, 0, false, error));
    pxf_status status = measure_bands(encoder, image, stream, error);
    if (status == PXF_OK)
        status = write_bands(encoder, image, stream, scan, error);
    /* What was enqueued before a failure still uses the memory. */
    if (status != PXF_OK)
        (void)gpu->driver->synchronize(gpu, stream, NULL);
    return status;
}
