#include "cpu/material.h"

#include <sys/mman.h>
#include <unistd.h>

#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"

fenced fenced_create(int64_t bytes, bool against_end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), inside = (size_t)pxf_round_up(bytes, (int64_t)page);
    fenced memory = {.bytes = (size_t)bytes, .mapped_bytes = inside + 2 * page};
    memory.mapping = mmap(NULL, memory.mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory.mapping == MAP_FAILED || mprotect(memory.mapping + page, inside, PROT_READ | PROT_WRITE) != 0)
        STOP("cannot map %zu bytes", memory.mapped_bytes);
    memset(memory.mapping + page, 0x5A, inside);
    memory.data = memory.mapping + page + (against_end ? inside - memory.bytes : 0);
    return memory;
}

void fenced_destroy(fenced *memory) {
    munmap(memory->mapping, memory->mapped_bytes);
}

bool fenced_equal(const fenced *a, const fenced *b) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return memcmp(a->mapping + page, b->mapping + page, a->mapped_bytes - 2 * page) == 0;
}

float awkward_float(rng *random) {
    static const float special[] = {0.0f, -0.0f, 1.0f, INFINITY, -INFINITY, NAN, 1e-40f, -1e-45f, 3e38f, 255, 65535};
    const float half = (float)rng_between(random, -1, rng_one_in(random, 2) ? 1 : 66000) + 0.5f;
    switch (rng_between(random, 0, 4)) {
    case 0:
        return RNG_PICK(random, special);
    case 1:
        return pxf_from_bits((unsigned)rng_next(random));
    case 2:
        return pxf_from_bits(pxf_bits(half) + (unsigned)rng_between(random, -1, 1));
    default:
        return (float)(rng_unit(random) * (rng_one_in(random, 2) ? 1.2 : 300) - 0.1);
    }
}

void fill_samples(rng *random, pxf_type type, bool awkward, void *samples, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = rng_one_in(random, 8) ? -(rng_next(random) & 1) : rng_next(random);
        if (type == PXF_U8)
            ((uint8_t *)samples)[i] = (uint8_t)bits;
        else if (type == PXF_U16)
            ((uint16_t *)samples)[i] = (uint16_t)bits;
        else
            ((float *)samples)[i] = awkward ? awkward_float(random) : (float)(rng_unit(random) - 0.25);
    }
}

void fill_level(rng *random, pxf_type type, void *samples, int64_t count) {
    const int max = (int)pxf_integer_max(type), level = rng_one_in(random, 2) ? max : rng_between(random, 1, max);
    for (int64_t i = 0; i < count; i++)
        pxf_put_real(type, samples, i, (float)(level - rng_between(random, 0, 1)));
}

pxf_window random_window(rng *random, const pxf_shape *shape, int width, int height) {
    pxf_window window = {*shape, width, height, width / 2, height / 2, rng_between(random, 0, PXF_BORDER_CONSTANT),
                         {0}};
    for (int c = 0; c < shape->channels; c++)
        window.fill[c] = (float)rng_between(random, 0, 255);
    return window;
}

/* Mostly positive, with a sum near 1. `magnitude` gets the sum of the FIXED weights' magnitudes. */
static pxf_taps random_taps(rng *random, pxf_arithmetic arithmetic, int count, int64_t *magnitude) {
    pxf_taps taps = {count, rng_between(random, 0, count - 1), false, allocate((size_t)count * sizeof(double))};
    *magnitude = 0;
    if (count % 2 && !rng_one_in(random, 4)) {
        taps.symmetric = true;
        taps.anchor = count / 2;
    }
    const uint64_t seed = rng_next(random);
    for (int k = 0; k < count; k++) {
        rng own = rng_stream(seed, taps.symmetric ? abs(k - taps.anchor) : k);
        const double weight = rng_one_in(&own, 9) ? 0 : (3 * rng_unit(&own) - 0.5) / count;
        if (arithmetic == PXF_ARITHMETIC_FIXED)
            *magnitude += abs(((int16_t *)taps.weights)[k] = (int16_t)lround(weight * (count > 99 ? 60000 : 13000)));
        else if (arithmetic == PXF_ARITHMETIC_FLOAT)
            ((float *)taps.weights)[k] = (float)weight;
        else
            ((double *)taps.weights)[k] = weight;
    }
    return taps;
}

pxf_separable random_separable(rng *random, const pxf_shape *shape, int row_taps, int column_taps) {
    pxf_separable separable = {.window = random_window(random, shape, row_taps, column_taps)};
    separable.arithmetic = shape->type == PXF_U8 && !rng_one_in(random, 4)
                               ? PXF_ARITHMETIC_FIXED
                               : rng_between(random, PXF_ARITHMETIC_FLOAT, PXF_ARITHMETIC_DOUBLE);
    int64_t row_magnitude, column_magnitude;
    separable.row = random_taps(random, separable.arithmetic, row_taps, &row_magnitude);
    separable.column = random_taps(random, separable.arithmetic, column_taps, &column_magnitude);
    while ((255 * row_magnitude >> separable.row_shift) >= PXF_MAX_INTERMEDIATE)
        separable.row_shift++;
    separable.row_shift += rng_one_in(random, 8) ? rng_between(random, 1, 10) : 0;
    /* Results overshoot a little, so that some saturate. */
    while (((255 * row_magnitude >> separable.row_shift) * column_magnitude >> separable.column_shift) > 900)
        separable.column_shift++;
    separable.bias = rng_between(random, -(4 << separable.column_shift), 4 << separable.column_shift);
    separable.offset = rng_one_in(random, 2) ? 0 : rng_unit(random) - 0.5;
    pxf_separable_set_window(&separable);
    return separable;
}

void separable_free(pxf_separable *separable) {
    free(separable->row.weights);
    free(separable->column.weights);
}
