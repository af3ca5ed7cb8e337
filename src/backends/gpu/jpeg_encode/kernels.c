#include "backends/gpu/jpeg_encode/kernels.h"

#include <stdlib.h>

#include "backends/gpu/kernel_source.h"

enum {
    /* A multiple of a warp, and of the blocks in any MCU. */
    CODING_THREADS = 96,
    CODING_RESIDENT_BLOCKS = 5,
    /* For the other kernels, on NVIDIA's GPUs. A power of two. */
    WIDE_THREADS = 256,
    RESIDENT_BLOCKS = 4
};

int32_t pxf_jpeg_encoder_threads(const pxf_gpu_traits *traits, pxf_jpeg_encoder_kernel kernel) {
    return kernel < PXF_JPEG_PLACE_BLOCKS ? CODING_THREADS : traits->ptx ? WIDE_THREADS : PXF_MIN_THREADS;
}

pxf_status pxf_jpeg_encoder_source(const pxf_gpu_traits *traits, pxf_jpeg_encoder_kernel kernel, pxf_text *text,
                                   pxf_error *error) {
    const int32_t threads = pxf_jpeg_encoder_threads(traits, kernel);
    const bool codes = kernel < PXF_JPEG_PLACE_BLOCKS;
    const char *files[4] = {pxf_text_of_jpeg_encoding_h};
    pxf_kernel_builder builder = {0};
    if (codes) {
        pxf_kernel_define(&builder, "MCU_BLOCKS", (const int[]){1, 3, 6}[kernel]);
        files[1] = pxf_text_of_jpeg_encode_blocks_cl;
    } else {
        pxf_kernel_define(&builder, "THREAD_BITS", __builtin_ctz((unsigned)threads));
        pxf_kernel_define(&builder, "WRITES", kernel == PXF_JPEG_WRITE_BYTES);
        files[1] = pxf_text_of_block_sums_h;
        files[2] =
            kernel == PXF_JPEG_PLACE_BLOCKS ? pxf_text_of_jpeg_encode_places_cl : pxf_text_of_jpeg_encode_bytes_cl;
    }
    pxf_launch launch = {0};
    const pxf_status status = pxf_kernel_finish(
        &builder, traits, threads, codes ? CODING_RESIDENT_BLOCKS : RESIDENT_BLOCKS, files, &launch, error);
    free(launch.constants);
    *text = launch.text;
    return status;
}
