/* Stages on the connected objects of a mask. */
#include "ops/lowering.h"

enum {
    DESPECKLE_N,
    DESPECKLE_OF,
    DESPECKLE_CONNECTIVITY
};

enum {
    OF_WHITE,
    OF_BLACK
};

static const char *const colour_names[] = {[OF_WHITE] = "white", [OF_BLACK] = "black", NULL};

/* Leaves u8 that is 0 in the background. RGB does not go through `gray`, which rounds a very dark blue to 0. */
static pxf_status lower_foreground(pxf_lowering *stage, pxf_error *error) {
    pxf_emitter *code = &stage->code;
    PXF_TRY(pxf_lower_flatten(stage, pxf_type_max(stage->shape.type), error));
    for (int32_t c = 0; stage->shape.type != PXF_U8 && c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_differs(code, stage->pixel[c], stage->shape.type, 0);
    stage->shape.type = PXF_U8;
    if (stage->shape.channels != 3 || stage->lineage.changes.meaning.bands)
        return PXF_OK;
    for (; stage->shape.channels > 1; stage->shape.channels--) {
        const int32_t sum = pxf_emit_binary(code, PXF_OP_ADD, pxf_emit_widen(code, stage->pixel[0], PXF_U8),
                                            pxf_emit_widen(code, stage->pixel[stage->shape.channels - 1], PXF_U8));
        stage->pixel[0] = pxf_emit_narrow(code, sum, PXF_U8);
    }
    return PXF_OK;
}

static pxf_status lower_objects(pxf_lowering *stage, pxf_object_rule rule, pxf_error *error) {
    PXF_TRY(lower_foreground(stage, error));
    pxf_node node = {.kind = PXF_KIND_COMPONENTS, .shape = stage->shape, .spec.components = {rule, true}};
    node.shape.type = rule.weight == PXF_WEIGH_NOTHING ? PXF_U32 : PXF_U8;
    return pxf_lower_node(stage, &node, error);
}

static pxf_status check_connectivity(const pxf_value *value, pxf_error *error) {
    if (value->number == 4 || value->number == 8 || value->number == 6 || value->number == 26)
        return PXF_OK;
    return pxf_fail_at(error, value->span, "connectivity must be 8 or 4, or on a volume 26 or 6, not %s",
                       pxf_number_format(value->number).chars);
}

static bool has_diagonals(const pxf_value *connectivity) {
    return connectivity->number >= 8;
}

static pxf_status check_label(const pxf_value *args, pxf_error *error) {
    return check_connectivity(&args[0], error);
}

static pxf_status lower_label(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(lower_objects(stage, (pxf_object_rule){.diagonal = has_diagonals(&args[0])}, error));
    stage->lineage.changes.meaning.classes = true;
    stage->lineage.changes.meaning.white = 0;
    return PXF_OK;
}

static pxf_status check_despeckle(const pxf_value *args, pxf_error *error) {
    return check_connectivity(&args[DESPECKLE_CONNECTIVITY], error);
}

static pxf_status lower_despeckle(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_object_rule rule = {has_diagonals(&args[DESPECKLE_CONNECTIVITY]), args[DESPECKLE_OF].number == OF_BLACK,
                                  PXF_WEIGH_PIXELS, (int64_t)args[DESPECKLE_N].number};
    return lower_objects(stage, rule, error);
}

static pxf_status lower_fillholes(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    return lower_objects(stage, (pxf_object_rule){.inverted = true, .weight = PXF_WEIGH_EDGE, .least = 1}, error);
}

static pxf_status lower_distance(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    PXF_TRY(lower_foreground(stage, error));
    pxf_node node = {.kind = PXF_KIND_DISTANCE, .shape = stage->shape};
    node.shape.type = PXF_F32;
    stage->lineage.changes.meaning.classes = false;
    stage->lineage.changes.meaning.white = 0;
    return pxf_lower_node(stage, &node, error);
}

#define CONNECTIVITY_ARG                                                                                            \
    {                                                                                                               \
        .name = "connectivity", .accepts = "a whole number from 4 to 26: 8 or 4, or on a volume 26 or 6", .low = 4, \
        .high = 26, .step = 1, PXF_DEFAULT(8),                                                                      \
        .help = "the neighbours of a pixel: 8 or 26 with those that share only a corner, and 4 or 6 without them"   \
    }

static const pxf_op ops[] = {
    {.info = {.name = "label",
              .family = "objects",
              .summary = "Number the connected objects",
              .details = "Each connected set of samples other than 0 gets a number, as u32, from 1 in the order of "
                         "first pixels, as by scipy.ndimage.label. How many there are is reported as the value "
                         "objects. A volume is labelled in three dimensions. Alpha is flattened on white first, and "
                         "RGB is foreground unless it is black; any other channels are taken one by one.",
              .example = "otsu | label"},
     .args = {CONNECTIVITY_ARG},
     .reports = "objects",
     .check = check_label,
     .missing = PXF_MISSING_BACKGROUND,
     .lower = lower_label},
    {.info = {.name = "despeckle",
              .family = "objects",
              .summary = "Remove objects that are small",
              .details = "Objects of fewer than N pixels take the other colour. White is any value but 0, and the "
                         "result is 0 or 255, as u8. Volumes, alpha and channels are treated as by label.",
              .example = "otsu | despeckle 20 of=black"},
     .args = {[DESPECKLE_N] = {.name = "n",
                               PXF_WHOLE_RANGE(1, 1000000000),
                               .help = "the pixels of the smallest object that stays",
                               .positional = true},
              [DESPECKLE_OF] = {.name = "of",
                                .accepts = "white or black",
                                .default_text = "white",
                                .help = "the colour of the specks; those on a page are black",
                                .kind = PXF_ARG_CHOICE,
                                .choices = colour_names},
              [DESPECKLE_CONNECTIVITY] = CONNECTIVITY_ARG},
     .check = check_despeckle,
     .effects = PXF_BINARISES,
     .missing = PXF_MISSING_BACKGROUND,
     .lower = lower_despeckle},
    {.info = {.name = "fillholes",
              .family = "objects",
              .summary = "Fill the holes in objects",
              .details = "0 where a path of zeros leads to the image's edge without a diagonal step, and 255 "
                         "elsewhere, as u8: scipy.ndimage.binary_fill_holes. Volumes, alpha and channels are treated "
                         "as by label.",
              .example = "otsu | fillholes"},
     .effects = PXF_BINARISES,
     .missing = PXF_MISSING_BACKGROUND,
     .lower = lower_fillholes},
    {.info = {.name = "distance",
              .family = "objects",
              .summary = "The distance to the background",
              .details = "The exact Euclidean distance from each sample to the nearest 0, in pixels, as f32: "
                         "scipy.ndimage.distance_transform_edt. What lies beyond the edges does not count, so an image "
                         "without a 0 gives infinity. Volumes, alpha and channels are treated as by label.",
              .example = "otsu | distance"},
     .missing = PXF_MISSING_BACKGROUND,
     .lower = lower_distance},
};

const pxf_op_family pxf_object_ops = {ops, PXF_COUNT(ops)};
