/* Choosing an axis's stages and filling its tables. */
#include <stdlib.h>

#include "core/error.h"
#include "primitives/fourier/cpu/axis.h"

#define TABLES "a Fourier transform's tables"

/* Odd radices come last, which keeps the spans before them from being powers of two, and so out of each other's way in
 * the cache. 0 if there is none. */
static int32_t next_radix(int64_t length) {
    const int twos = __builtin_ctzll((uint64_t)length);
    if (twos > 0)
        return twos == 1 ? 2 : (twos == 2 || twos == 4 ? 4 : 8);
    for (int32_t radix = 3; radix <= 7; radix += 2)
        if (length % radix == 0)
            return radix;
    return 0;
}

static bool choose_stages(pxf_fft_axis *axis, int64_t length) {
    axis->staged_length = length;
    axis->stage_count = 0;
    for (int32_t radix = next_radix(length); radix; radix = next_radix(length)) {
        length /= radix;
        axis->stages[axis->stage_count++] = (pxf_butterflies){radix, length, NULL};
    }
    return length == 1;
}

static void fill_twiddles(pxf_fft_axis *axis) {
    pxf_complex *next = axis->twiddles;
    for (pxf_butterflies *stage = axis->stages; stage < axis->stages + axis->stage_count; stage++) {
        stage->twiddles = next;
        for (int64_t j = 0; j < stage->span; j++)
            for (int64_t q = 1; q < stage->radix; q++)
                *next++ = pxf_root_of_unity(j * q, stage->radix * stage->span);
    }
}

/* A frequency's digits, lowest first, pick its block at each stage. */
static void find_places(const pxf_fft_axis *axis, int32_t places[]) {
    int64_t known = 1;
    places[0] = 0;
    for (const pxf_butterflies *stage = axis->stages; stage < axis->stages + axis->stage_count; stage++) {
        for (int64_t k = known; k < known * stage->radix; k++)
            places[k] = places[k - known] + (int32_t)stage->span;
        known *= stage->radix;
    }
}

/* The response is put in the order in which the stages leave a line. */
static pxf_status fill_bluestein(pxf_fft_axis *axis, pxf_error *error) {
    const size_t count = (size_t)axis->staged_length;
    axis->chirp = calloc((size_t)axis->length, sizeof *axis->chirp);
    axis->response = calloc(count, sizeof *axis->response);
    pxf_complex *natural = calloc(count, sizeof *natural);
    int32_t *places = calloc(count, sizeof *places);
    const pxf_status status = axis->chirp && axis->response && natural && places
                                  ? pxf_bluestein_tables(axis->length, axis->staged_length, axis->chirp, natural, error)
                                  : pxf_fail_memory(error, TABLES);
    if (status == PXF_OK) {
        find_places(axis, places);
        for (size_t k = 0; k < count; k++)
            axis->response[places[k]] = natural[k];
        for (int32_t k = 0; k < axis->length; k++)
            axis->places[k] = k;
    }
    free(natural);
    free(places);
    return status;
}

pxf_status pxf_axis_init(pxf_fft_axis *axis, int64_t length, const pxf_fourier_kernels *kernels, pxf_error *error) {
    *axis = (pxf_fft_axis){.kernels = kernels, .length = length};
    const bool is_direct = choose_stages(axis, length);
    if (!is_direct)
        choose_stages(axis, pxf_smooth_length(2 * length - 1));
    axis->places = calloc((size_t)length, sizeof *axis->places);
    axis->frequencies = calloc((size_t)length, sizeof *axis->frequencies);
    axis->twiddles = calloc((size_t)axis->staged_length, sizeof *axis->twiddles);
    if (!axis->places || !axis->frequencies || !axis->twiddles)
        return pxf_fail_memory(error, TABLES);
    fill_twiddles(axis);
    if (is_direct)
        find_places(axis, axis->places);
    else
        PXF_TRY(fill_bluestein(axis, error));
    for (int32_t k = 0; k < length; k++)
        axis->frequencies[axis->places[k]] = k;
    return PXF_OK;
}

void pxf_axis_free(pxf_fft_axis *axis) {
    free(axis->places);
    free(axis->frequencies);
    free(axis->twiddles);
    free(axis->chirp);
    free(axis->response);
}
