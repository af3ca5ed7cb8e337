#include "plan/ground.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/number.h"

/* In pixels. Programs round a grid's numbers differently. */
static const double tolerance = 0.01;

/* Where a buffer lies. */
typedef struct footing {
    const pxf_meaning *source; /* of the image that it has this from; NULL if it has none */
    const char *name;
    int32_t system;
    bool has_grid;
    pxf_affine grid; /* from its pixels to the ground */
} footing;

static footing footing_of(const pxf_meaning *meaning, const char *name) {
    if (!meaning)
        return (footing){0};
    const double *t = meaning->ground.transform;
    const bool has_grid = isfinite(t[2] + t[5]) && isnormal(t[0] * t[4] - t[1] * t[3]);
    return (footing){has_grid || meaning->ground.system ? meaning : NULL, name, meaning->ground.system, has_grid,
                     (pxf_affine){t[0], t[1], t[2], t[3], t[4], t[5]}};
}

/* An image's node is followed by the rest of the `load` that made it. */
static footing footing_of_file(const pxf_graph *graph, int32_t node) {
    const pxf_stage *load = node && graph->nodes[node].kind == PXF_KIND_IMAGE ? graph->nodes[node + 1].stage : NULL;
    return load ? footing_of(load->args->meaning, load->args->path) : (footing){0};
}

/* From the pixels of `from` to those of `to`. */
static pxf_affine between(const footing *from, const footing *to) {
    const pxf_affine *a = &from->grid, *b = &to->grid;
    const double size = b->xx * b->yy - b->xy * b->yx, x = a->x0 - b->x0, y = a->y0 - b->y0;
    return (pxf_affine){(b->yy * a->xx - b->xy * a->yx) / size, (b->yy * a->xy - b->xy * a->yy) / size,
                        (b->yy * x - b->xy * y) / size,         (b->xx * a->yx - b->yx * a->xx) / size,
                        (b->xx * a->yy - b->yx * a->xy) / size, (b->xx * y - b->yx * x) / size};
}

static bool coincide(const footing *a, const footing *b, const pxf_shape *shape) {
    const pxf_affine map = between(a, b);
    const double width = (double)shape->width, height = (double)shape->height;
    return fabs(map.xx - 1) * width + fabs(map.xy) * height + fabs(map.x0) <= tolerance &&
           fabs(map.yx) * width + fabs(map.yy - 1) * height + fabs(map.y0) <= tolerance;
}

typedef struct phrase {
    char chars[200];
} phrase;

static phrase name_system(int32_t system) {
    phrase text;
    snprintf(text.chars, sizeof text.chars, system > 0 ? "EPSG:%d" : "one without a code", system);
    return text;
}

static phrase name_grid(const pxf_affine *grid) {
    phrase text;
    snprintf(text.chars, sizeof text.chars, "starts at (%s, %s) in steps of (%s, %s)",
             pxf_number_format(grid->x0).chars, pxf_number_format(grid->y0).chars,
             pxf_number_format(grid->xx + grid->yx).chars, pxf_number_format(grid->xy + grid->yy).chars);
    return text;
}

/* An image may be joined with itself in any place, as for a difference between neighbours. */
static pxf_status join(footing *a, const footing *b, const pxf_shape *shape, pxf_error *error) {
    if (!a->source || !b->source) {
        *a = a->source ? *a : *b;
        return PXF_OK;
    }
    if (a->system < 0 && b->system < 0 && a->system != b->system)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%.300s and %.300s are in different reference systems, which gdalinfo shows; reproject one "
                        "first, as gdalwarp does",
                        a->name, b->name);
    if (a->system && b->system && a->system != b->system)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%.300s and %.300s are in different reference systems, %s and %s; reproject one first, as "
                        "gdalwarp does",
                        a->name, b->name, name_system(a->system).chars, name_system(b->system).chars);
    if (!a->has_grid || !b->has_grid || coincide(a, b, shape)) {
        const int32_t system = a->system ? a->system : b->system;
        *a = a->has_grid ? *a : *b;
        a->system = system;
        return PXF_OK;
    }
    if (a->source == b->source) {
        a->has_grid = false;
        return PXF_OK;
    }
    return pxf_fail(error, PXF_ERROR_PIPELINE,
                    "%.200s and %.200s are on different grids: one %s, and the other %s; crop or resize one to fit, or "
                    "align them first, as gdalwarp does",
                    a->name, b->name, name_grid(&a->grid).chars, name_grid(&b->grid).chars);
}

static pxf_status follow_passes(const pxf_schedule *schedule, footing *footings, pxf_error *error) {
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
        footing result = footings[pxf_pass_source(pass)];
        footing side = pass->store.source_count > 1 ? footings[pass->store.sources[1]] : (footing){0};
        pxf_affine own = PXF_IDENTITY;
        const bool is_known = pxf_primitive_of(pass->kind)->coordinates(pass, &own);
        result.has_grid &= is_known;
        result.grid = pxf_affine_then(own, result.grid);
        /* A point pass moves both of its sources, and a filter only the one that it reads. */
        if (pass->kind == PXF_KIND_POINT) {
            side.has_grid &= is_known;
            side.grid = pxf_affine_then(own, side.grid);
        }
        PXF_TRY(join(&result, &side, &schedule->buffers[pass->target].shape, error));
        footings[pass->target] = result;
    }
    return PXF_OK;
}

static void place_result(pxf_schedule *schedule, const footing *input, const footing *result) {
    pxf_changes *changes = &schedule->changes;
    if (changes->keeps & PXF_KEEPS_PLACES || !input->has_grid || !result->has_grid || result->system != input->system)
        return;
    changes->keeps |= PXF_KEEPS_PLACES;
    changes->map =
        coincide(result, input, &schedule->buffers[PXF_OUTPUT_BUFFER].shape) ? PXF_IDENTITY : between(result, input);
}

static void find_footings(const pxf_schedule *schedule, const pxf_graph *graph, footing *footings) {
    const pxf_parameters *parameters = graph->request->parameters;
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        footings[i] = footing_of_file(graph, schedule->buffers[i].node);
    for (int32_t i = 0; i < parameters->count; i++) {
        const pxf_parameter *each = &parameters->list[i];
        if (each->info.is_image)
            footings[PXF_FIRST_OPERAND_BUFFER + each->image_number] = footing_of(&each->meaning, "an operand");
    }
    footing *input = &footings[PXF_INPUT_BUFFER];
    *input = footing_of(graph->request->meaning, "the input");
    input->grid = pxf_affine_then(pxf_map_to_full(graph->request->meaning), input->grid);
}

static bool has_placed_operand(const pxf_graph *graph) {
    const pxf_parameters *parameters = graph->request->parameters;
    bool has = false;
    for (int32_t i = 1; i < graph->node_count; i++)
        has |= footing_of_file(graph, i).source != NULL;
    for (int32_t i = 0; parameters->image_count && i < parameters->count; i++)
        has |= footing_of(&parameters->list[i].meaning, NULL).source != NULL;
    return has;
}

pxf_status pxf_bind_ground(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error) {
    schedule->depends_on_ground = has_placed_operand(graph);
    if (!schedule->depends_on_ground)
        return PXF_OK;
    footing *footings = calloc((size_t)schedule->buffer_count, sizeof *footings);
    if (!footings)
        return pxf_fail_memory(error, "a plan");
    find_footings(schedule, graph, footings);
    const pxf_status status = follow_passes(schedule, footings, error);
    const footing input = footing_of(graph->request->meaning, "the input");
    if (status == PXF_OK)
        place_result(schedule, &input, &footings[PXF_OUTPUT_BUFFER]);
    free(footings);
    return status;
}
