#include "run/files/changes.h"

#include <string.h>

#include "ops/pipeline.h"
#include "run/plan.h"

enum {
    COLOURS = PXF_KEEPS_COLOURS,
    ZERO = PXF_KEEPS_ZERO,
    LEVELS = PXF_KEEPS_LEVELS | PXF_KEEPS_ZERO,
    /* Of an image that is all 0 or 255. */
    KEEPS_BILEVEL = PXF_KEEPS_ALL + 1,
    MAKES_BILEVEL = 2 * KEEPS_BILEVEL
};

/* A stage that is not here keeps only the colour space, as a change of tone does. */
static const struct {
    const char *names; /* each between spaces */
    unsigned effects;
} known_stages[] = {
    {" crop pad flip rotate transpose median erode dilate open close gray rgb ", COLOURS | LEVELS | KEEPS_BILEVEL},
    {" resize fit cover gaussian box unsharp lowpass flatten cast ", COLOURS | LEVELS},
    {" gamma convert linear srgb ", COLOURS | ZERO},
    {" invert tophat blackhat ", COLOURS | KEEPS_BILEVEL},
    {" threshold otsu adaptive sauvola ", MAKES_BILEVEL},
    {" channel ", LEVELS | KEEPS_BILEVEL},
    {" stack normalize fft ifft spectrum load ", 0},
};

static bool is_named(const pxf_stage *stage, const char *name) {
    return strcmp(stage->op->info.name, name) == 0;
}

static bool is_listed(const char *name, const char *names) {
    const size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const pxf_value *find_argument(const pxf_stage *stage, const char *name, const pxf_arg **arg) {
    for (*arg = stage->op->args; *arg < stage->op->args + PXF_MAX_ARGS && (*arg)->info.name; ++*arg)
        if (strcmp((*arg)->info.name, name) == 0)
            return &stage->args[*arg - stage->op->args];
    return NULL;
}

static bool picks_in_order(const pxf_matrix *picks) {
    for (int32_t c = 0; c < picks->columns; c++)
        if (picks->values[c] != c)
            return false;
    return true;
}

static unsigned effects_of(const pxf_stage *stage) {
    const char *name = stage->op->info.name;
    unsigned effects = COLOURS;
    for (size_t i = 0; i < PXF_COUNT(known_stages); i++)
        if (is_listed(name, known_stages[i].names))
            effects = known_stages[i].effects;
    const pxf_arg *arg;
    const pxf_value *fill = find_argument(stage, "fill", &arg), *filter = find_argument(stage, "filter", &arg);
    if (filter && strcmp(arg->choices[(int)filter->number], "nearest") == 0)
        effects |= KEEPS_BILEVEL;
    if (fill && fill->number != 0 && fill->number != UINT8_MAX)
        effects &= ~(unsigned)KEEPS_BILEVEL;
    if (is_named(stage, "channel") && picks_in_order(&stage->args[0].matrix))
        effects |= COLOURS;
    return effects;
}

pxf_changes pxf_changes_of(const pxf_pipeline *pipeline, const pxf_plan *plan, const pxf_reader *reader) {
    const pxf_placing *placing = &plan->schedule->placing;
    const double(*matrix)[3] = placing->matrix;
    pxf_changes changes = {PXF_KEEPS_ALL & ~(placing->known ? 0U : PXF_KEEPS_PLACES),
                           {matrix[0][0], matrix[0][1], matrix[0][2], matrix[1][0], matrix[1][1], matrix[1][2]},
                           reader->found.bilevel};
    int linearised = 0;
    bool picked = false;
    for (const pxf_stage *stage = pipeline->stages; stage < pipeline->stages + pipeline->stage_count; stage++) {
        const unsigned effects = effects_of(stage);
        changes.keeps &= effects | PXF_KEEPS_PLACES;
        changes.bilevel = effects & MAKES_BILEVEL || (changes.bilevel && effects & KEEPS_BILEVEL);
        /* Only picking from several binarised bands makes colours that differ, which `gray` then mixes. */
        picked |= is_named(stage, "channel");
        changes.bilevel &= !(picked && is_named(stage, "gray"));
        linearised += is_named(stage, "linear") - is_named(stage, "srgb");
        /* A narrower type clips. */
        if (is_named(stage, "cast") && stage->args[0].number < reader->info.shape.type)
            changes.keeps &= ~(unsigned)PXF_KEEPS_LEVELS;
    }
    if (linearised)
        changes.keeps &= ~(unsigned)COLOURS;
    return changes;
}
