/* What the samples are that libtiff decodes, and what they become. */
#ifndef PXF_IO_TIFF_SAMPLES_H
#define PXF_IO_TIFF_SAMPLES_H

#include "core/image.h"
#include "io/reader.h"
#include "io/tiff/handle.h"

typedef struct pxf_tiff_samples {
    pxf_shape shape;       /* in which CMYK and Lab are not yet RGB */
    int32_t count, planes; /* samples a pixel; 1, or as many planes */
    unsigned bits, format;
    unsigned stored_photometric;
    unsigned photometric; /* what they are converted from, which is min-is-black if they are read as stored */
    bool premultiplied;
    bool raw;                   /* they are not scaled to their type's range */
    const uint16_t *palette[3]; /* one that is applied, in the directory's tags */
    int palette_shift;
} pxf_tiff_samples;

/* libtiff puts samples of these sizes into the machine's byte order. The others are a stream of bits. */
static inline bool pxf_tiff_is_native(unsigned bits) {
    return bits % 8 == 0 && (bits <= 32 || bits == 64);
}

static inline unsigned pxf_tiff_format_of(pxf_type type) {
    return pxf_is_float_type(type) ? SAMPLEFORMAT_IEEEFP
                                   : (pxf_type_min(type) < 0 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT);
}

/* Given how the samples are stored, decides what they are read as, and tells the reader's page what they mean. A
 * palette that `only_displays` names no classes. */
pxf_status pxf_tiff_interpret(pxf_reader *reader, const pxf_tags *tags, bool only_displays, pxf_tiff_samples *samples,
                              pxf_error *error);
/* Gives the transform that makes RGB of CMYK or Lab, and otherwise NULL. */
pxf_status pxf_tiff_transform_for(pxf_reader *reader, const pxf_tags *tags, const pxf_tiff_samples *samples,
                                  pxf_colour_transform **transform, pxf_error *error);
/* The shape of the pixels after that transform. */
pxf_shape pxf_tiff_final_shape(const pxf_tiff_samples *samples);
/* Makes `count` pixels from a row of each plane. False if an integer had to be rounded. */
bool pxf_tiff_convert(const pxf_tiff_samples *samples, const uint8_t *const *planes, int64_t count, uint8_t *pixels);
/* Whether a stored value reads as itself. */
bool pxf_tiff_keeps_values(const pxf_tiff_samples *samples);
/* Fills a block of stored samples with a value. */
void pxf_tiff_fill(const pxf_tiff_samples *samples, double value, uint8_t *block, size_t bytes);

#endif
