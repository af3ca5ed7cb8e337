#include "primitives/fourier/fourier_tables.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "core/error.h"

int64_t pxf_smooth_length(int64_t length) {
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives < 5 * length; fives *= 5) {
        for (int64_t odd = fives; odd < 5 * length; odd *= 3) {
            int64_t candidate = odd;
            while (candidate < length)
                candidate *= 2;
            best = candidate < best ? candidate : best;
        }
    }
    return best;
}

static double complex root_of_unity(int64_t k, int64_t n) {
    /* Quarter turns are exact, so that a real spectrum has no imaginary dust. */
    static const double complex quarters[] = {1, -I, -1, I};
    k %= n;
    if (4 * k % n == 0)
        return quarters[4 * k / n];
    const double angle = -2 * M_PI * (double)k / (double)n;
    return cos(angle) + I * sin(angle);
}

static pxf_complex narrow(double complex value) {
    return (pxf_complex){(float)creal(value), (float)cimag(value)};
}

pxf_complex pxf_root_of_unity(int64_t k, int64_t n) {
    return narrow(root_of_unity(k, n));
}

/* A plain recursive transform of in[0], in[stride], ... `roots` are those of length * stride. */
static void transform(const double complex *in, int64_t stride, int64_t length, const double complex *roots,
                      double complex *out) {
    if (length == 1) {
        *out = *in;
        return;
    }
    const int radix = length % 2 == 0 ? 2 : (length % 3 == 0 ? 3 : 5);
    const int64_t part = length / radix;
    for (int q = 0; q < radix; q++)
        transform(in + q * stride, stride * radix, part, roots, out + q * part);
    for (int64_t k = 0; k < part; k++) {
        double complex rotated[5];
        for (int q = 0; q < radix; q++)
            rotated[q] = out[q * part + k] * roots[q * k * stride];
        for (int j = 0; j < radix; j++) {
            double complex sum = 0;
            for (int q = 0; q < radix; q++)
                sum += rotated[q] * roots[q * j % radix * part * stride];
            out[j * part + k] = sum;
        }
    }
}

pxf_status pxf_bluestein_tables(int64_t length, int64_t padded, pxf_complex *chirp, pxf_complex *response,
                                pxf_error *error) {
    double complex *kernel = calloc(3 * (size_t)padded, sizeof *kernel);
    if (!kernel)
        return pxf_fail_memory(error, "a Fourier transform's tables");
    double complex *roots = kernel + padded, *spectrum = roots + padded;
    for (int64_t k = 0; k < length; k++) {
        const double complex rotation = root_of_unity(k * k, 2 * length);
        chirp[k] = narrow(rotation);
        kernel[k] = kernel[(padded - k) % padded] = conj(rotation);
    }
    for (int64_t k = 0; k < padded; k++)
        roots[k] = root_of_unity(k, padded);
    transform(kernel, 1, padded, roots, spectrum);
    for (int64_t k = 0; k < padded; k++)
        response[k] = narrow(spectrum[k] / (double)padded);
    free(kernel);
    return PXF_OK;
}
