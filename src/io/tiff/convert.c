/* From a TIFF's samples to an image's. */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "io/samples.h"
#include "io/tiff/samples.h"

enum {
    RUN = 64 /* pixels at a time */
};

typedef double run_of_samples[PXF_MAX_CHANNELS][RUN];

static void load_stored(const uint8_t *row, size_t first, size_t step, unsigned bits, int count, uint64_t *stored) {
    for (int i = 0; bits == 8 && i < count; i++)
        stored[i] = row[first + (size_t)i * step];
    for (int i = 0; bits == 16 && i < count; i++)
        stored[i] = pxf_load_integer(row + 2 * (first + (size_t)i * step), 2, PXF_HOST_IS_BIG_ENDIAN);
    for (int i = 0; bits != 8 && bits != 16 && i < count; i++) {
        const size_t index = first + (size_t)i * step;
        stored[i] = pxf_tiff_is_native(bits)
                        ? pxf_load_integer(row + bits / 8 * index, bits / 8, PXF_HOST_IS_BIG_ENDIAN)
                        : pxf_packed_sample(row, index, bits);
    }
}

static double float_from(uint64_t stored, unsigned bits) {
    if (bits == 64)
        return pxf_sample_get(PXF_F64, &stored);
    if (bits == 32)
        return pxf_sample_get(PXF_F32, &(uint32_t){(uint32_t)stored});
    if (bits == 16)
        return pxf_sample_get(PXF_F16, &(uint16_t){(uint16_t)stored});
    const int exponent = (int)(stored >> 16) & 127, fraction = (int)stored & 0xFFFF;
    const double size = exponent == 127
                            ? (fraction ? NAN : INFINITY)
                            : ldexp(fraction + (exponent ? 1 << 16 : 0), (exponent ? exponent : 1) - 63 - 16);
    return stored >> 23 ? -size : size;
}

static uint64_t stored_max(const pxf_tiff_samples *samples) {
    return UINT64_MAX >> (64 - samples->bits);
}

/* What full colour and full alpha read as. Alpha is scaled even where the rest is raw. */
static double full_value(const pxf_tiff_samples *samples, bool alpha) {
    const pxf_type type = samples->shape.type;
    if (samples->format == SAMPLEFORMAT_IEEEFP || alpha || (pxf_is_scaled_type(type) && !samples->raw))
        return pxf_type_max(type);
    return (double)(stored_max(samples) >> (samples->format == SAMPLEFORMAT_INT));
}

/* Whether a double lacks some of the magnitude's bits. A type's greatest value only ever marks missing data. */
static bool is_too_long(uint64_t magnitude, uint64_t max) {
    return magnitude >> 53 && magnitude >> __builtin_ctzll(magnitude) >> 53 && magnitude != max;
}

/* Signed integers, and those of more than 16 bits. False if one has lost a digit. */
static bool to_wide_values(const pxf_tiff_samples *samples, const uint64_t *stored, int count, bool alpha,
                           uint64_t flip, double *values) {
    const bool is_signed = samples->format == SAMPLEFORMAT_INT, scales = alpha || samples->shape.type == PXF_F32;
    const uint64_t all = stored_max(samples), max = all >> is_signed;
    bool exact = true;
    for (int i = 0; i < count; i++) {
        const uint64_t bits = stored[i] ^ flip, magnitude = bits > max ? all - bits + 1 : bits;
        values[i] = bits > max ? -(double)magnitude : (double)magnitude;
        exact &= !is_too_long(magnitude, max);
    }
    for (int i = 0; scales && i < count; i++)
        values[i] = values[i] / (double)max * pxf_type_max(samples->shape.type);
    return exact || scales;
}

static bool to_values(const pxf_tiff_samples *samples, const uint64_t *stored, int count, bool alpha, bool inverted,
                      double *values) {
    const uint64_t max = stored_max(samples), flip = inverted ? max : 0;
    if (samples->format == SAMPLEFORMAT_IEEEFP) {
        for (int i = 0; i < count; i++)
            values[i] = inverted ? 1 - float_from(stored[i], samples->bits) : float_from(stored[i], samples->bits);
        return true;
    }
    if (!pxf_is_scaled_type(samples->shape.type))
        return to_wide_values(samples, stored, count, alpha, flip, values);
    const uint32_t full = (uint32_t)full_value(samples, alpha);
    for (int i = 0; i < count; i++) {
        const uint32_t level = (uint32_t)(stored[i] ^ flip);
        values[i] = (int32_t)(full == max ? level : pxf_rescale(level, (uint32_t)max, full));
    }
    return true;
}

static bool load_run(const pxf_tiff_samples *samples, const uint8_t *const *planes, int64_t x, int count,
                     run_of_samples run) {
    const bool has_palette = samples->palette[0];
    const size_t step = (size_t)(samples->count / samples->planes);
    bool exact = true;
    for (int32_t s = 0; s < samples->count; s++) {
        uint64_t stored[RUN];
        const bool apart = samples->planes > 1;
        load_stored(planes[apart ? s : 0], (size_t)x * step + (size_t)(apart ? 0 : s), step, samples->bits, count,
                    stored);
        const int32_t channel = has_palette ? s + 2 : s;
        const bool alpha = samples->shape.has_alpha && channel == samples->shape.alpha;
        const bool inverted = samples->photometric == PHOTOMETRIC_MINISWHITE && !alpha;
        if (!has_palette || s)
            exact &= to_values(samples, stored, count, alpha, inverted, run[channel]);
        for (int c = 0; has_palette && !s && c < 3; c++)
            for (int i = 0; i < count; i++)
                run[c][i] = samples->palette[c][stored[i]] >> samples->palette_shift;
    }
    return exact;
}

static void undo_premultiplying(const pxf_tiff_samples *samples, int count, run_of_samples run) {
    const pxf_shape *shape = &samples->shape;
    const double opaque = full_value(samples, true);
    for (int c = 0; samples->premultiplied && c < shape->alpha; c++)
        for (int i = 0; i < count; i++) {
            const double alpha = run[shape->alpha][i];
            run[c][i] = alpha > 0 ? run[c][i] * opaque / alpha : 0;
            if (pxf_is_scaled_type(shape->type))
                run[c][i] = floor(fmin(run[c][i] + 0.5, opaque));
        }
}

static void store_run(const pxf_shape *shape, run_of_samples run, int count, void *pixels) {
    const int channels = shape->channels;
    for (int c = 0; c < channels; c++) {
        for (int i = 0; shape->type == PXF_U8 && i < count; i++)
            ((uint8_t *)pixels)[i * channels + c] = (uint8_t)run[c][i];
        for (int i = 0; shape->type == PXF_U16 && i < count; i++)
            ((uint16_t *)pixels)[i * channels + c] = (uint16_t)run[c][i];
        for (int i = 0; shape->type == PXF_I16 && i < count; i++)
            ((int16_t *)pixels)[i * channels + c] = (int16_t)pxf_round_within(run[c][i], INT16_MIN, INT16_MAX);
        for (int i = 0; !pxf_is_scaled_type(shape->type) && shape->type != PXF_I16 && i < count; i++)
            pxf_sample_put(shape->type, (char *)pixels + (size_t)(i * channels + c) * pxf_type_size(shape->type),
                           run[c][i]);
    }
}

bool pxf_tiff_keeps_values(const pxf_tiff_samples *samples) {
    return samples->photometric != PHOTOMETRIC_MINISWHITE && samples->photometric != PHOTOMETRIC_PALETTE &&
           !samples->premultiplied &&
           (samples->raw || !pxf_is_scaled_type(samples->shape.type) || samples->bits % 8 == 0);
}

static bool needs_no_arithmetic(const pxf_tiff_samples *samples) {
    return pxf_tiff_keeps_values(samples) && samples->bits == 8 * pxf_type_size(samples->shape.type) &&
           pxf_tiff_format_of(samples->shape.type) == samples->format;
}

static void interleave(const pxf_tiff_samples *samples, const uint8_t *const *planes, int64_t count, uint8_t *pixels) {
    const pxf_shape shape = pxf_shape_of(count, 1, 1, samples->shape.type);
    pxf_image channel = pxf_image_wrap(&shape, pixels);
    channel.stride_x = pxf_pixel_bytes(&samples->shape);
    for (int32_t c = 0; c < samples->planes; c++, channel.offset += (int64_t)pxf_type_size(shape.type))
        pxf_image_scatter(&channel, 0, count, planes[c]);
}

bool pxf_tiff_convert(const pxf_tiff_samples *samples, const uint8_t *const *planes, int64_t count, uint8_t *pixels) {
    bool exact = true;
    const int64_t pixel_bytes = pxf_pixel_bytes(&samples->shape);
    if (needs_no_arithmetic(samples) && samples->planes == 1) {
        memcpy(pixels, planes[0], (size_t)(count * pixel_bytes));
    } else if (needs_no_arithmetic(samples)) {
        interleave(samples, planes, count, pixels);
    } else if (samples->bits == 1 && pixel_bytes == 1) {
        const uint8_t white = (uint8_t)full_value(samples, false);
        const uint8_t clear = samples->photometric == PHOTOMETRIC_MINISWHITE ? white : 0;
        pxf_unpack_bits(planes[0], (size_t)count, clear, clear ^ white, pixels);
    } else {
        run_of_samples run;
        memset(run, 0, (size_t)samples->shape.channels * sizeof *run);
        for (int64_t x = 0; x < count; x += RUN) {
            const int length = (int)pxf_min(RUN, count - x);
            exact &= load_run(samples, planes, x, length, run);
            undo_premultiplying(samples, length, run);
            store_run(&samples->shape, run, length, pixels + x * pixel_bytes);
        }
    }
    return exact;
}

void pxf_tiff_fill(const pxf_tiff_samples *samples, double value, uint8_t *block, size_t bytes) {
    if (!bytes)
        return;
    const size_t size = samples->bits < 64 ? samples->bits / 8 : sizeof value;
    uint8_t sample[sizeof value] = {0};
    if (samples->format == SAMPLEFORMAT_IEEEFP && size != 3)
        pxf_sample_put(size == 2 ? PXF_F16 : (size == 4 ? PXF_F32 : PXF_F64), sample, value);
    else if (samples->format != SAMPLEFORMAT_IEEEFP && value >= -0x1p63 && value < 0x1p63)
        pxf_store_integer(sample, (uint64_t)(int64_t)value, size, PXF_HOST_IS_BIG_ENDIAN);
    memset(block, 0, bytes);
    for (size_t at = 0; value != 0 && pxf_tiff_is_native(samples->bits) && at < bytes; at += size)
        memcpy(block + at, sample, size);
}
