/* Between interleaved pixels and planes, in plain C. */
#include "backends/cpu/kernels/lists.h"
#include "backends/cpu/kernels/samples.h"

PXF_INLINE void split(int64_t size, void *const planes[], const char *pixels, int32_t channels, int64_t count) {
    for (int32_t c = 0; c < channels; c++)
        if (planes[c])
            pxf_copy_spaced(planes[c], size, pixels + c * size, channels * size, size, count);
}

PXF_INLINE void merge(int64_t size, char *pixels, const void *const planes[], int32_t channels, int64_t count) {
    for (int32_t c = 0; c < channels; c++)
        pxf_copy_spaced(pixels + c * size, channels * size, planes[c], size, size, count);
}

PXF_LAYOUT_KERNELS(u8, 1)
PXF_LAYOUT_KERNELS(u16, 2)
PXF_LAYOUT_KERNELS(f32, 4)

void pxf_install_plain_layout(pxf_kernels *kernels) {
    PXF_LAYOUT_KERNEL_LIST(PXF_INSTALL)
}
