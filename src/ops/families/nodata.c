/* The stages that make samples missing, and make them ordinary again. */
#include "ops/marks.h"

/* A float takes its nearest value, as it did when the samples were stored. */
static pxf_status unmask(pxf_lowering *stage, const pxf_value *given, double *value, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    *value = pxf_nearest_held(type, given->number);
    const bool is_near = pxf_is_float_type(type) && !isinf(*value) && (*value != 0 || given->number == 0);
    if (!is_near && *value != given->number)
        return pxf_fail_at(error, given->span, "the image is %s, which cannot hold %s", pxf_type_name(type),
                           pxf_number_format(given->number).chars);
    if (pxf_has_missing(&stage->lineage) && *value != 0 && *value != UINT8_MAX)
        stage->effects &= ~(unsigned)PXF_KEEPS_BILEVEL;
    pxf_unmask_pixel(stage, *value);
    return PXF_OK;
}

/* Samples that are missing already get the new value, and so stay missing. */
static pxf_status lower_nodata(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    double value;
    PXF_TRY(unmask(stage, &args[0], &value, error));
    stage->lineage.changes.meaning.has_nodata = true;
    stage->lineage.changes.meaning.nodata = value;
    return PXF_OK;
}

static pxf_status lower_unmask(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return unmask(stage, &args[0], &(double){0}, error);
}

#define VALUE(about)                                                                                \
    {                                                                                               \
        .name = "v", .accepts = "a number that the image's type can hold, or nan", .help = (about), \
        .positional = true, .may_be_nan = true, PXF_UNBOUNDED                                       \
    }

static const pxf_op ops[] = {
    {.info = {.name = "nodata",
              .family = "tone",
              .summary = "Mark a value as missing data",
              .details = "Samples that equal V are missing from here on, beside any that were, and later stages leave "
                         "them out. The result has V as its nodata value. It does not apply to alpha.",
              .example = "nodata 0 | gaussian 2"},
     .args = {VALUE("the value of missing samples")},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_BY_LOWERING,
     .marks_missing = true,
     .lower = lower_nodata},
    {.info = {.name = "unmask",
              .family = "tone",
              .summary = "Give missing samples a value",
              .details =
                  "Missing samples become ordinary ones with the value V, and missing alpha becomes 0. The result "
                  "has no nodata value and no mask.",
              .example = "unmask 0"},
     .args = {VALUE("what missing samples become")},
     .takes = PXF_TAKES_ALL,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_unmask},
};

const pxf_op_family pxf_nodata_ops = {ops, PXF_COUNT(ops)};
