/* What stages do to the meaning of samples. Each operation's row has these bits, and the PXF_KEEPS_ bits that hold
 * after it. Its lowering may change them where arguments or the image decide. */
#ifndef PXF_OPS_EFFECTS_H
#define PXF_OPS_EFFECTS_H

#include "core/meaning.h"

enum {
    PXF_AVERAGES = PXF_KEEPS_ALL + 1, /* it takes weighted sums of neighbours, which classes do not allow */
    PXF_KEEPS_BILEVEL = PXF_AVERAGES << 1,
    PXF_MAKES_BILEVEL = PXF_AVERAGES << 2,
    PXF_USES_MAX = PXF_AVERAGES << 3,    /* it takes the type's max as white, whatever the input says */
    PXF_FILLS_RANGE = PXF_AVERAGES << 4, /* its result is in new units, from 0 to the type's max */

    /* The usual combinations. */
    PXF_PICKS = PXF_KEEPS_COLOURS | PXF_KEEPS_LEVELS | PXF_KEEPS_ZERO | PXF_KEEPS_VALUES | PXF_KEEPS_BILEVEL,
    PXF_MIXES = PXF_KEEPS_COLOURS | PXF_KEEPS_LEVELS | PXF_KEEPS_ZERO,
    PXF_BLURS = PXF_MIXES | PXF_AVERAGES,
    PXF_FILTERS = PXF_KEEPS_COLOURS | PXF_AVERAGES,
    PXF_STRETCHES = PXF_KEEPS_COLOURS | PXF_FILLS_RANGE,
    PXF_BINARISES = PXF_MAKES_BILEVEL | PXF_FILLS_RANGE
};

/* How a stage treats an input that has missing samples. ops/missing.h does the work around the row's lowering. */
typedef enum pxf_missing_rule {
    PXF_MISSING_REFUSED,   /* an error that names `unmask` */
    PXF_MISSING_BY_SAMPLE, /* it runs no filter. A result is missing where a sample that it is computed from is */
    PXF_MISSING_MOVED,     /* it moves or picks samples. A constant margin is missing, unless fill= is given */
    PXF_MISSING_AS_NAN, /* it is lowered for f32 with NaNs. Where it gives one is missing, and so is a missing centre */
    /* It takes weighted means, and is lowered for f32 channels of value * valid and of valid. A missing centre stays
     * missing. */
    PXF_MISSING_BLURRED,
    /* The same, but missing where it is with filter=nearest, or with `area` where all are. Where its effects turn out
     * to have PXF_KEEPS_VALUES, as PXF_MISSING_MOVED. */
    PXF_MISSING_RESAMPLED,
    PXF_MISSING_BACKGROUND, /* it finds 0 in their place, and they stay missing */
    PXF_MISSING_BY_LOWERING /* its lowering sees to them, with the calls of ops/missing.h */
} pxf_missing_rule;

/* Of an image that is decoded, as ops/marks.h has it. Otherwise all 0. */
typedef struct pxf_missing {
    bool is_decoded;
    bool by_pixel; /* its colours are missing together, so that one mask serves them all */
    /* The nodata value that it came with, and the type that it had then. */
    bool has_nodata;
    pxf_type type;
    double nodata;
} pxf_missing;

/* How an image of a graph came from the input. */
typedef struct pxf_lineage {
    pxf_changes changes; /* but for its map and PXF_KEEPS_PLACES, which the planner finds */
    int32_t linearised;  /* how many more times by `linear` than back by `srgb` */
    bool gray;           /* its colour channels are copies of one */
    pxf_missing missing;
} pxf_lineage;

typedef struct pxf_lowering pxf_lowering;

/* Before a stage is lowered. Turns each share of white among its PXF_MAX_ARGS arguments into a level. */
struct pxf_value;
pxf_status pxf_resolve_levels(const pxf_lowering *stage, struct pxf_value *args, pxf_error *error);
/* After it. Completes the lineage from the stage's effects, or fails if they do not suit its input. */
pxf_status pxf_apply_effects(pxf_lowering *stage, const struct pxf_value *args, pxf_error *error);

#endif
