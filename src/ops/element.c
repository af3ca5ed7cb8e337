#include "ops/element.h"

#include <stdlib.h>

#include "core/memory.h"
#include "ops/volume.h"
#include "ops/window.h"

enum {
    MAX_REACH = PXF_MAX_WINDOW / 2
};

/* How far a shape reaches from its centre along each axis. */
typedef struct half_sides {
    int64_t x, y, z;
} half_sides;

/* How far an outline extends in the row `down` rows and `back` slices from its centre, or -1 if it has no such row. */
static int64_t reach_in_row(pxf_outline outline, half_sides half, int64_t down, int64_t back) {
    if (outline == PXF_OUTLINE_RECT || (down == 0 && back == 0))
        return half.x;
    if (outline == PXF_OUTLINE_CROSS)
        return down == 0 || back == 0 ? 0 : -1;
    const int64_t high = pxf_max(half.y * half.y, 1), deep = pxf_max(half.z * half.z, 1);
    const int64_t room = high * deep - down * down * deep - back * back * high;
    int64_t reach = 0;
    while ((reach + 1) * (reach + 1) * high * deep <= half.x * half.x * room)
        reach++;
    return room < 0 ? -1 : reach;
}

/* From any pixel, this takes in its whole line and the fill. Further on, the border only repeats those. */
static int32_t useful_reach(int64_t reach, int64_t side, pxf_border border) {
    return (int32_t)pxf_min(reach, side - (border != PXF_BORDER_CONSTANT));
}

static pxf_window useful_window(const pxf_lowering *stage, pxf_window window, half_sides half) {
    window.anchor_x = useful_reach(half.x, stage->shape.width, window.border);
    window.anchor_y = useful_reach(half.y, stage->shape.height, window.border);
    window.width = 2 * window.anchor_x + 1;
    window.height = 2 * window.anchor_y + 1;
    return window;
}

static pxf_status lower_flat(pxf_lowering *stage, const pxf_element *element, half_sides half, bool greatest,
                             pxf_error *error) {
    const pxf_window window = useful_window(stage, element->window, half);
    pxf_node node = {.kind = PXF_KIND_EXTREME, .spec.extreme = {.window = window, .greatest = greatest}};
    for (int32_t down = 0; down <= window.anchor_y; down++)
        node.spec.extreme.reaches[down] =
            (int16_t)pxf_min(reach_in_row(element->outline, half, down, 0), window.anchor_x);
    return pxf_window_area(&window) == 1 ? PXF_OK : pxf_lower_window(stage, node, error);
}

static int by_falling_reach(const void *first, const void *second) {
    const pxf_shape_row *a = first, *b = second;
    return a->reach != b->reach ? b->reach - a->reach : a->z != b->z ? a->z - b->z : a->y - b->y;
}

static pxf_status lower_solid(pxf_lowering *stage, const pxf_element *element, half_sides half, bool greatest,
                              pxf_error *error) {
    const pxf_window window = useful_window(stage, element->window, half);
    const int32_t back = useful_reach(half.z, pxf_stage_depth(stage), window.border);
    pxf_cuboid cuboid = {window, 2 * back + 1, greatest ? PXF_CUBOID_GREATEST : PXF_CUBOID_LEAST, .rows = NULL};
    cuboid.rows = malloc((size_t)window.height * (size_t)cuboid.depth * sizeof *cuboid.rows);
    if (!cuboid.rows)
        return pxf_fail_memory(error, "a shape's rows");
    for (int32_t z = 0; z < cuboid.depth; z++) {
        for (int32_t y = 0; y < window.height; y++) {
            const int64_t reach = reach_in_row(element->outline, half, y - window.anchor_y, z - back);
            if (reach >= 0)
                cuboid.rows[cuboid.row_count++] = (pxf_shape_row){y, z, (int32_t)pxf_min(reach, window.anchor_x)};
        }
    }
    qsort(cuboid.rows, (size_t)cuboid.row_count, sizeof *cuboid.rows, by_falling_reach);
    return pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_CUBOID, .spec.cuboid = cuboid}, error);
}

/* Boxes one after another are one larger box, under every border, and a box is a line along Z and a rectangle. */
static pxf_status lower_boxes(pxf_lowering *stage, pxf_element box, half_sides half, bool greatest, pxf_error *error) {
    const pxf_border border = box.window.border;
    int32_t across = useful_reach(box.iterations * half.x, stage->shape.width, border);
    int32_t down = useful_reach(box.iterations * half.y, stage->shape.height, border);
    box.outline = PXF_OUTLINE_RECT;
    if (half.z > 0) {
        const int32_t back = useful_reach(box.iterations * half.z, pxf_stage_depth(stage), border);
        const pxf_axial_spec line = {box.window, greatest ? PXF_AXIAL_GREATEST : PXF_AXIAL_LEAST, PXF_AXIAL_WINDOW,
                                     .taps = {NULL, 2 * back + 1, back}};
        PXF_TRY(pxf_lower_axial(stage, &line, pxf_stage_depth(stage), error));
    }
    for (int32_t left = ((int32_t)pxf_max(across, down) + MAX_REACH - 1) / MAX_REACH; left > 0; left--) {
        const half_sides step = {across / left, down / left, 0};
        PXF_TRY(lower_flat(stage, &box, step, greatest, error));
        across -= (int32_t)step.x;
        down -= (int32_t)step.y;
    }
    return PXF_OK;
}

pxf_status pxf_lower_element(pxf_lowering *stage, const pxf_element *element, bool greatest, pxf_error *error) {
    const half_sides half = {element->window.anchor_x, element->window.anchor_y, element->depth / 2};
    if (element->outline == PXF_OUTLINE_RECT || (half.x > 0) + (half.y > 0) + (half.z > 0) < 2)
        return lower_boxes(stage, *element, half, greatest, error);
    for (int32_t i = 0; i < element->iterations; i++)
        PXF_TRY((half.z > 0 ? lower_solid : lower_flat)(stage, element, half, greatest, error));
    return PXF_OK;
}
