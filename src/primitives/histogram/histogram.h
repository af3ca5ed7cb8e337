/* The histogram primitive: each sample goes through a curve that is decided from the histogram of its own image,
 * or of its volume.
 *
 * It has four steps, whose formulas are in primitives/histogram/histogram_math.h:
 *
 *     range    f32 only: the least and the greatest finite sample
 *     count    how many samples lie in each bin. An integer is its own bin, and non-finite samples are skipped
 *     decide   from the range and the counts alone
 *     map      each sample, from the decision alone
 *
 * The ranges of an image's parts merge and their counts add up, in any order. All decisions are exact, so every back
 * end gives the same bytes however it cuts the image. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_HISTOGRAM_H
#define PXF_PRIMITIVES_HISTOGRAM_HISTOGRAM_H

#include "core/image.h"

typedef enum pxf_histogram_mode {
    PXF_HISTOGRAM_OTSU,     /* u8: 255 above the level of pxf_best_split, else 0. A histogram for each channel */
    PXF_HISTOGRAM_STRETCH,  /* the input's type: pxf_stretch_integer or pxf_share. One histogram for all channels */
    PXF_HISTOGRAM_EQUALIZE, /* the input's type: the table of pxf_equalize_bins. One histogram for all channels */
    PXF_HISTOGRAM_MEAN      /* f32: pxf_mean_level, in every sample. One histogram for all channels */
} pxf_histogram_mode;

/* In one histogram. Up to here the sum of their bins fits 63 bits. */
#define PXF_MAX_COUNTED_SAMPLES (INT64_C(1) << 46)

typedef struct pxf_histogram {
    pxf_histogram_mode mode;
    pxf_shape shape;   /* of the input, which has no alpha */
    int32_t low, high; /* STRETCH: the percentiles, as shares of PXF_ALL_SAMPLES */
    /* Unless it is 0, the f32 samples are whole numbers up to this, or NaN, and each is its own bin. The decision is
     * then that of integers. A stretched or equalized sample is a share of this. */
    int32_t whole_max;
    bool by_slice; /* each slice of a volume is an image by itself */
} pxf_histogram, pxf_histogram_spec;

/* The slices that add to the same counts, where volumes have `depth`. */
static inline int64_t pxf_pooled_slices(const pxf_histogram *histogram, int64_t depth) {
    return histogram->by_slice ? 1 : depth;
}

/* Whether the bins depend on the samples' range. */
static inline bool pxf_histogram_has_range(const pxf_histogram *histogram) {
    return histogram->shape.type == PXF_F32 && !histogram->whole_max;
}

static inline int32_t pxf_histogram_bins(const pxf_histogram *histogram) {
    const pxf_type type = histogram->shape.type;
    return type == PXF_U8 || (pxf_histogram_has_range(histogram) && histogram->mode == PXF_HISTOGRAM_OTSU) ? 256
                                                                                                           : 65536;
}

/* How many histograms each image or volume has. */
static inline int32_t pxf_histogram_planes(const pxf_histogram *histogram) {
    return histogram->mode == PXF_HISTOGRAM_OTSU ? histogram->shape.channels : 1;
}

#endif
