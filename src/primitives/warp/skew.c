#include "core/memory.h"
#include "primitives/warp/skew_math.h"

enum {
    /* Of a square page once it is reduced, at most. Small print then still has lines some ten rows apart. */
    REDUCED_SIDE = 1200,
    /* A full change stays above the grain, which reducing lessens. */
    UNREDUCED_FULL_CHANGE = 256,
    LEAST_FULL_CHANGE = 96,
    FEWEST_ROWS = 8,
    FEWEST_COLUMNS = 2,
    NARROWEST_BAND = 10
};

bool pxf_finds_skew(const pxf_pass *pass) {
    return pass->warp.skew_limit > 0;
}

static pxf_index append(pxf_skew_plan *plan, int64_t count, size_t size) {
    const pxf_index start = plan->bytes;
    plan->bytes += pxf_round_up(count * (int64_t)size, 64);
    return start;
}

pxf_skew_plan pxf_skew_plan_of(const pxf_warp *warp) {
    const pxf_shape *shape = &warp->window.shape;
    pxf_skew_plan plan = {.level = pxf_warp_map_of(warp),
                          .factor = (int)ceil(sqrt((double)shape->width * (double)shape->height) / REDUCED_SIDE),
                          .limit = (int)lround(warp->skew_limit * PXF_SKEW_DEGREE)};
    plan.full_change = (int)pxf_max(UNREDUCED_FULL_CHANGE / plan.factor, LEAST_FULL_CHANGE);
    const int64_t rows = shape->height / plan.factor, columns = (shape->width / plan.factor - 3) / PXF_SKEW_CELL;
    if (rows >= FEWEST_ROWS && columns >= FEWEST_COLUMNS) {
        plan.rows = (int)rows;
        plan.columns = (int)columns;
        plan.bands = (int)pxf_min(pxf_max(columns / NARROWEST_BAND, 1), PXF_SKEW_MOST_BANDS);
    }
    append(&plan, 1, sizeof(pxf_skew_findings));
    plan.samples_at = append(&plan, (int64_t)shape->channels * PXF_SKEW_SAMPLES, sizeof(unsigned));
    plan.levels_at = append(&plan, (int64_t)plan.rows * pxf_skew_width(&plan), sizeof(unsigned short));
    plan.edges_at = append(&plan, (int64_t)plan.rows * plan.columns, sizeof(int));
    plan.scores_at = append(&plan, plan.bands ? (plan.bands + 1) * PXF_SKEW_ANGLES : 0, sizeof(pxf_index));
    return plan;
}
