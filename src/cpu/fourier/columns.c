/* The sweep that transforms columns, a strip at a time. */
#include "cpu/fourier/fourier_pass.h"

/* log(1 + |z|). Squares need the range of a double. logf is the quicker, but would lose what is far below 1. */
static float brightness(double re, double im) {
    const float magnitude = (float)sqrt(re * re + im * im);
    return magnitude > 1 ? logf(1 + magnitude) : log1pf(magnitude);
}

/* Puts each brightness in place of its real part, and gives the largest that is finite. */
static float brighten(float *strip, int64_t height, int64_t lanes) {
    float peak = 0;
    for (float *item = strip; item < strip + 2 * lanes * height; item += 2 * lanes)
        for (int64_t lane = 0; lane < lanes; lane++) {
            item[lane] = brightness(item[lane], item[lanes + lane]);
            peak = item[lane] > peak && item[lane] < INFINITY ? item[lane] : peak;
        }
    return peak;
}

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
        raise_peak(&site->peaks[plane], brighten(line, fourier->height, pass->kernels->lanes));
}
