#include "measure/gpu/kernels.h"

#include <stdlib.h>

#include "backends/gpu/kernel_source.h"

enum {
    RESIDENT_BLOCKS = 6
};

pxf_status pxf_measure_source(const pxf_gpu_traits *traits, const pxf_measuring *how, pxf_measure_kernel kernel,
                              pxf_text *text, pxf_error *error) {
    const char *const own[PXF_MEASURE_KERNELS] = {pxf_text_of_measure_clear_cl, pxf_text_of_measure_index_cl,
                                                  pxf_text_of_measure_gather_cl, pxf_text_of_measure_table_cl};
    const char *const files[] = {pxf_text_of_half_math_h,
                                 pxf_text_of_window_math_h,
                                 pxf_text_of_measure_math_h,
                                 pxf_text_of_measure_job_h,
                                 kernel == PXF_MEASURE_TABLE ? pxf_text_of_table_math_h : pxf_text_of_measure_walk_h,
                                 own[kernel],
                                 NULL};
    const pxf_sample_format unread = {0};
    const pxf_sample_format *labels =
        kernel == PXF_MEASURE_INDEX || kernel == PXF_MEASURE_GATHER ? &how->labels : &unread;
    const pxf_sample_format *image = kernel == PXF_MEASURE_GATHER ? &how->image : &unread;
    pxf_kernel_builder builder = {0};
    pxf_kernel_define(&builder, "LABEL_SIZE", labels->size);
    pxf_kernel_define(&builder, "LABEL_KIND", labels->kind);
    pxf_kernel_define(&builder, "IMAGE_SIZE", image->size);
    pxf_kernel_define(&builder, "IMAGE_KIND", image->kind);
    pxf_launch launch = {0};
    const pxf_status status =
        pxf_kernel_finish(&builder, traits, PXF_MEASURE_THREADS, RESIDENT_BLOCKS, files, &launch, error);
    free(launch.constants);
    *text = launch.text;
    return status;
}
