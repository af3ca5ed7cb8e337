/* The remap kernels in plain C. */
#include "primitives/remap/cpu/kernels.h"

static void reverse(char *to, const char *from, int64_t pixel_bytes, bool are_floats, int64_t count) {
    PXF_WITH_PIXEL_SIZE(size, pixel_bytes, pxf_copy_spaced(to, size, from + (count - 1) * size, -size, size, count))
    for (int64_t i = 0; are_floats && i < count * pixel_bytes / (int64_t)sizeof(float); i++)
        pxf_put_real(PXF_F32, to, i, pxf_get_real(PXF_F32, to, i));
}

PXF_INLINE void transpose_sized(pxf_transposition job, int64_t size) {
    for (int64_t j = 0; j < job.length; j++)
        pxf_copy_spaced(job.to + j * job.to_step, size, job.from + j * size, job.from_step, size, job.lines);
}

static void transpose(const pxf_transposition *job) {
    PXF_WITH_PIXEL_SIZE(size, job->pixel_bytes, transpose_sized(*job, size))
}

const pxf_remap_kernels pxf_plain_remap_kernels = {reverse, transpose};
