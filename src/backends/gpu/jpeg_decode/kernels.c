#include "backends/gpu/jpeg_decode/kernels.h"

#include <stdlib.h>

#include "backends/gpu/kernel_source.h"

/* The numbers are for NVIDIA's GPUs. Others get the threads that every device allows. */
static const struct {
    const char *name, *text;
    int32_t threads, resident_blocks;
} kernels[PXF_JPEG_KERNELS] = {
    [PXF_JPEG_UNSTUFF] = {"unstuff", pxf_text_of_jpeg_decode_unstuff_cl, 128, 8},
    [PXF_JPEG_SYNCHRONISE] = {"synchronise", pxf_text_of_jpeg_decode_synchronise_cl, 256, 4},
    [PXF_JPEG_JOIN] = {"join", pxf_text_of_jpeg_decode_join_cl, 256, 2},
    [PXF_JPEG_LOCATE] = {"locate", pxf_text_of_jpeg_decode_locate_cl, 256, 4},
    [PXF_JPEG_TRANSFORM] = {"transform", pxf_text_of_jpeg_decode_transform_cl, 128, 7},
    [PXF_JPEG_COLOUR] = {"colour", pxf_text_of_jpeg_decode_colour_cl, 128, 12},
};

const char *pxf_jpeg_decode_kernel_name(int step) {
    return kernels[step].name;
}

int32_t pxf_jpeg_decode_threads(const pxf_gpu_traits *traits, int step) {
    return traits->ptx ? kernels[step].threads : PXF_MIN_THREADS;
}

pxf_status pxf_jpeg_decode_kernel(const pxf_gpu_traits *traits, int step, pxf_launch *launch, pxf_error *error) {
    const char *const files[] = {pxf_text_of_jpeg_decode_layout_h,
                                 pxf_text_of_jpeg_decode_jobs_h,
                                 pxf_text_of_jpeg_decode_codes_h,
                                 pxf_text_of_jpeg_decode_walk_h,
                                 kernels[step].text,
                                 NULL};
    pxf_kernel_builder builder = {0};
    pxf_kernel_define(&builder, "GROUP_PIECES", pxf_jpeg_decode_threads(traits, PXF_JPEG_SYNCHRONISE));
    *launch = (pxf_launch){0};
    const pxf_status status = pxf_kernel_finish(&builder, traits, pxf_jpeg_decode_threads(traits, step),
                                                kernels[step].resident_blocks, files, launch, error);
    free(launch->constants);
    launch->constants = NULL;
    if (status != PXF_OK)
        pxf_text_free(&launch->text);
    return status;
}
