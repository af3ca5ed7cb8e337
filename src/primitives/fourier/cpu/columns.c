/* The sweep that transforms columns, a strip at a time. */
#include "primitives/fourier/cpu/fourier_pass.h"

/* Floats that are not negative are in the order of their bits. */
static void raise_peak(atomic_uint *peak, float value) {
    unsigned seen = atomic_load(peak);
    while (seen < pxf_bits(value) && !atomic_compare_exchange_weak(peak, &seen, pxf_bits(value)))
        continue;
}

void pxf_transform_strip(const pxf_fourier_site *site, int64_t plane, int64_t strip) {
    const pxf_fourier_pass *pass = site->pass;
    const pxf_fourier *fourier = pass->fourier;
    float *line = pxf_strip(site, plane, strip);
    if (fourier->mode == PXF_FOURIER_FILTER) {
        const pxf_strip_gains gains = {&fourier->response, pass->down.frequencies, fourier->height,
                                       strip * pass->kernels->lanes, fourier->width / 2};
        pxf_axis_filter(&pass->down, &gains, line, site->spare);
        return;
    }
    pxf_axis_transform(&pass->down, fourier->mode == PXF_FOURIER_INVERSE ? PXF_BACKWARD : PXF_FORWARD, line,
                       site->spare);
    if (fourier->mode == PXF_FOURIER_SPECTRUM)
        raise_peak(&site->peaks[plane], pass->kernels->brighten(line, fourier->height));
}
