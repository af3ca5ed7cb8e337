/* The tables that primitives/fourier/response_math.h makes a filter's gain from. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "primitives/fourier/gain_tables.h"

enum {
    /* A mask's table is its picture transposed, which is done so many columns at a time to stay in the cache. */
    MASK_STRIP = 16
};

/* Smaller gains become 0. They change no result, and their products could be subnormal, which is slow on CPUs. */
static const double least_gain = 1e-12;

/* Frequency k of n, in NumPy's order, as a number of cycles. */
static int32_t cycles(int32_t k, int32_t n) {
    return k < n - k ? k : k - n;
}

static float gaussian_entry(double frequency, double centre, double cutoff) {
    const double distance = fabs(frequency - centre);
    const double scaled = (distance < 0.5 ? distance : 1 - distance) / cutoff;
    const double exponent = -0.5 * scaled * scaled;
    return exponent < log(least_gain) ? 0 : (float)exp(exponent);
}

/* The sum of two entries stays finite. */
static float butterworth_entry(double frequency, double cutoff) {
    const double scaled = frequency / cutoff;
    return scaled * scaled < FLT_MAX / 2 ? (float)(scaled * scaled) : FLT_MAX / 2;
}

static void fill_axis(pxf_response_shape shape, double centre, double cutoff, int32_t length, int32_t count,
                      float *table) {
    for (int32_t k = 0; k < count; k++) {
        const double frequency = (double)cycles(k, length) / length;
        table[k] = shape == PXF_RESPONSE_PRODUCT ? gaussian_entry(frequency, centre, cutoff)
                                                 : butterworth_entry(frequency, cutoff);
    }
}

static bool passes(double fx, double fy, double cutoff) {
    return sqrt(fx * fx + fy * fy) <= cutoff;
}

/* Rounding to float could move a frequency across the edge, so each column is told its last row that passes. */
static void fill_ideal(double cutoff, int32_t width, int32_t height, float *across, float *down) {
    int32_t last = height / 2;
    for (int32_t kx = 0; kx <= width / 2; kx++) {
        while (last >= 0 && !passes((double)kx / width, (double)last / height, cutoff))
            last--;
        across[kx] = (float)last;
    }
    for (int32_t ky = 0; ky < height; ky++)
        down[ky] = (float)abs(cycles(ky, height));
}

/* Where frequency k, from -n to n, lies in a centred picture. */
static int64_t centred(int32_t k, int32_t n) {
    const int32_t at = k + n / 2;
    return at < 0 ? at + n : at - (at < n ? 0 : n);
}

static void fill_mask(const pxf_picture *mask, float *table) {
    const int32_t width = mask->width, height = mask->height, columns = width / 2 + 1;
    for (int32_t first = 0; first < columns; first += MASK_STRIP) {
        for (int32_t ky = 0; ky < height; ky++) {
            const float *row = mask->gray + centred(ky, height) * width;
            const float *mirror = mask->gray + centred(-ky, height) * width;
            for (int32_t kx = first; kx < pxf_min(first + MASK_STRIP, columns); kx++) {
                const double gain = ((double)row[centred(kx, width)] + mirror[centred(-kx, width)]) / 2;
                table[(int64_t)kx * height + ky] = fabs(gain) < least_gain ? 0 : (float)gain;
            }
        }
    }
}

static pxf_status allocate(int64_t count, float **table, pxf_error *error) {
    void *memory;
    PXF_TRY(pxf_alloc_pixels((size_t)count * sizeof **table, "a filter's gain", &memory, error));
    *table = memory;
    return PXF_OK;
}

pxf_status pxf_response_create(const pxf_gain *gain, int32_t width, int32_t height, pxf_response *response,
                               pxf_error *error) {
    const int32_t columns = width / 2 + 1;
    *response = (pxf_response){gain->shape, gain->term_count, .order = (float)fmax(gain->order, FLT_MIN)};
    memcpy(response->mix, gain->mix, sizeof gain->mix);
    if (gain->shape == PXF_RESPONSE_MASK) {
        PXF_TRY(allocate((int64_t)columns * height, &response->mask, error));
        fill_mask(&gain->mask, response->mask);
    }
    for (int32_t i = 0; i < gain->term_count; i++) {
        const pxf_term *term = &gain->terms[i];
        PXF_TRY(allocate(columns, &response->across[i], error));
        PXF_TRY(allocate(height, &response->down[i], error));
        if (gain->shape == PXF_RESPONSE_IDEAL) {
            fill_ideal(term->cutoff, width, height, response->across[i], response->down[i]);
        } else {
            fill_axis(gain->shape, term->fx, term->cutoff, width, columns, response->across[i]);
            fill_axis(gain->shape, term->fy, term->cutoff, height, height, response->down[i]);
        }
    }
    return PXF_OK;
}

void pxf_response_release(pxf_response *response) {
    for (int32_t i = 0; i < response->term_count; i++) {
        free(response->across[i]);
        free(response->down[i]);
    }
    free(response->mask);
    *response = (pxf_response){0};
}
