/* What is gathered for each object, and how a sample counts in that. It compiles as C, and as part of the kernels.
 *
 * Every field starts at 0, and only ever has a number added or is raised to one, so the order of pixels does not
 * matter. A least value is kept as the greatest complement. */
#ifndef PXF_MEASURE_MEASURE_MATH_H
#define PXF_MEASURE_MEASURE_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/half_math.h"
#include "primitives/window_math.h"
#endif

/* A pxf_channel_record and its limbs follow, for each channel. Arrays go by x, y and z. */
typedef struct pxf_record {
    unsigned label; /* as a word */
    unsigned unused;
    unsigned not_first[3], last[3];
    pxf_index area, moments[3];
} pxf_record;

/* The sum of the valid samples is that of limb[k] << PXF_LIMB_BITS * k, which for floats is in units of
 * PXF_FLOAT_SUM_UNIT. A limb has room for 2^35 samples. */
typedef struct pxf_channel_record {
    unsigned not_least, greatest; /* keys */
    pxf_index missing;
} pxf_channel_record;

enum {
    PXF_LIMB_BITS = 28,
    /* Makes the floats from 2^-12 to 2^16 start in the same limb. */
    PXF_EXPONENT_BIAS = 25,
    PXF_FLOAT_LIMBS = 11,
    /* So many terms of one limb can be added up in 64 bits. */
    PXF_MOST_TERMS = 4096
};

#define PXF_FLOAT_SUM_UNIT (0x1p-150 / (1 << PXF_EXPONENT_BIAS))

/* What a sample's bits are. */
enum {
    PXF_UNSIGNED,
    PXF_SIGNED,
    PXF_FLOATING
};

typedef struct pxf_sample_format {
    pxf_index compared, least_missing,
        greatest_missing; /* bits & compared lie within these if it has the nodata value */
    int size, kind;
    int channels, mask_channels; /* the masks follow the others */
} pxf_sample_format;

typedef struct pxf_measuring {
    pxf_sample_format labels, image; /* without an image that has no channels */
    int channel_bytes, record_bytes;
} pxf_measuring;

PXF_INLINE bool pxf_is_nodata(pxf_sample_format format, pxf_index bits) {
    return (bits & format.compared) >= format.least_missing && (bits & format.compared) <= format.greatest_missing;
}

PXF_INLINE int pxf_mask_channel(pxf_sample_format format, int channel) {
    return format.channels + (format.mask_channels > 1 ? channel : 0);
}

/* A word is a sample in 32 bits: an integer, or the nearest f32. */
PXF_INLINE unsigned pxf_word_of_bits(pxf_index bits, int size, int kind) {
#if !defined(PXF_KERNEL)
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    if (size == 8)
        return pxf_bits((float)wide);
#elif LABEL_SIZE == 8 || IMAGE_SIZE == 8
    if (size == 8)
        return pxf_bits((float)double_from_bits(bits));
#endif
    if (size == 2 && kind != PXF_UNSIGNED)
        return kind == PXF_SIGNED ? (unsigned)(int)(short)bits : pxf_bits(pxf_from_half((unsigned)bits));
    return (unsigned)bits;
}

PXF_INLINE bool pxf_word_is_zero(unsigned word, int kind) {
    return (kind == PXF_FLOATING ? word << 1 : word) == 0;
}

/* Keys are in the order of their words' values, with NaN last. */
PXF_INLINE unsigned pxf_key_of_word(unsigned word, int kind) {
    return kind == PXF_FLOATING ? pxf_key_of(word, 0xFFFFFFFFU) : (kind == PXF_SIGNED ? word ^ PXF_SIGN_BIT : word);
}

PXF_INLINE int pxf_limb_count(int size, int kind) {
    return kind == PXF_FLOATING ? PXF_FLOAT_LIMBS : (size > 2 ? 2 : 1);
}

/* A word's value is `term` in the units of `limb`. That of an infinity or a NaN is 0, since its key tells of it. */
typedef struct pxf_summand {
    pxf_index term;
    int limb;
} pxf_summand;

PXF_INLINE pxf_summand pxf_summand_of(unsigned word, int kind) {
    pxf_summand result = {kind == PXF_SIGNED ? (pxf_index)(int)word : (pxf_index)word, 0};
    if (kind == PXF_FLOATING) {
        const unsigned exponent = word >> 23 & 255, place = (exponent ? exponent : 1) + PXF_EXPONENT_BIAS;
        const unsigned digits = exponent == 255 ? 0 : (word & 0x7FFFFFU) | (exponent ? 0x800000U : 0);
        const pxf_index magnitude = (pxf_index)digits << place % PXF_LIMB_BITS;
        result.term = word & PXF_SIGN_BIT ? -magnitude : magnitude;
        result.limb = (int)(place / PXF_LIMB_BITS);
    }
    return result;
}

/* Where there are several limbs, a sum of terms goes to its own and to the next. */
PXF_INLINE pxf_index pxf_low_digits(pxf_index sum) {
    return sum & ((1 << PXF_LIMB_BITS) - 1);
}

PXF_INLINE pxf_index pxf_high_digits(pxf_index sum) {
    return sum >> PXF_LIMB_BITS;
}

/* A hash table of 2^bits slots, up to 2^31, is searched from the first by the step. Labels below its size do not
 * collide, and neighbours stay together. */
PXF_INLINE unsigned pxf_first_slot(unsigned label, int bits) {
    return label + ((label >> bits) * 0x9E3779B1U >> (32 - bits));
}

PXF_INLINE unsigned pxf_slot_step(unsigned label, int bits) {
    return label * 0x85EBCA6BU >> (32 - bits) | 1;
}

#endif
