#include "backends/gpu/transfer.h"

#include "backends/gpu/staging.h"
#include "core/memory.h"

enum {
    /* Large enough to hide the cost of a call, small enough to stay in the cache. */
    STAGING_BYTES = 4 << 20
};

pxf_status pxf_gpu_transfer(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, void **staging, void *stream,
                            pxf_error *error) {
    const bool uploads = from->memory == PXF_MEMORY_HOST;
    const pxf_image *host = uploads ? from : to, *resident = uploads ? to : from;
    if (pxf_gpu_take_staging(gpu, host))
        return pxf_gpu_transfer_staged(gpu, from, to, stream, error);
    const bool direct = pxf_image_gapless(host);
    const int64_t pixel_bytes = pxf_pixel_bytes(&host->shape);
    const int64_t pixels = host->shape.width * host->shape.height * host->shape.batch;
    const int64_t piece = direct ? pixels : pxf_min(pixels, STAGING_BYTES / pixel_bytes);
    if (!direct && !*staging)
        PXF_TRY(pxf_alloc_pixels(STAGING_BYTES, "a transfer buffer", staging, error));
    void *packed = direct ? pxf_image_row(host, 0, 0) : *staging;

    for (int64_t first = 0; first < pixels; first += piece) {
        const int64_t count = pxf_min(piece, pixels - first), offset = resident->offset + first * pixel_bytes;
        const size_t bytes = (size_t)(count * pixel_bytes);
        if (uploads) {
            if (!direct)
                pxf_image_gather(host, first, count, packed);
            PXF_TRY(gpu->driver->upload(gpu, packed, resident->data, offset, bytes, stream, error));
        } else {
            PXF_TRY(gpu->driver->download(gpu, packed, resident->data, offset, bytes, stream, error));
            if (!direct)
                pxf_image_scatter(host, first, count, packed);
        }
    }
    return PXF_OK;
}
