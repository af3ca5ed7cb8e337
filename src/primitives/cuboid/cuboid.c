#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    pxf_cuboid *cuboid = &pass->cuboid;
    *cuboid = spec->cuboid;
    cuboid->window.shape = *input;
    if (!cuboid->rows)
        return PXF_OK;
    const size_t bytes = (size_t)cuboid->row_count * sizeof *cuboid->rows;
    cuboid->rows = malloc(bytes);
    if (!cuboid->rows)
        return pxf_fail_memory(error, "a shape's rows");
    memcpy(cuboid->rows, spec->cuboid.rows, bytes);
    return PXF_OK;
}

static void release_spec(pxf_spec *spec) {
    free(spec->cuboid.rows);
}

static void release(pxf_pass *pass) {
    free(pass->cuboid.rows);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    static const char *const names[] = {[PXF_CUBOID_MEDIAN] = "median over",
                                        [PXF_CUBOID_LEAST] = "minimum over a shape within",
                                        [PXF_CUBOID_GREATEST] = "maximum over a shape within"};
    pxf_text_append(text, "%s %dx%dx%d voxels", names[pass->cuboid.operation], pass->window.width, pass->window.height,
                    pass->cuboid.depth);
}

static pxf_needs needs(const pxf_pass *pass) {
    pxf_needs own = pxf_window_needs(pass, PXF_ARITHMETIC_FIXED);
    own.halo.front = own.halo.back = pass->cuboid.depth / 2;
    own.spans_slices = true;
    return own;
}

static pxf_cost cost(const pxf_pass *pass) {
    /* For each byte of a sample. */
    static const pxf_nanoseconds cube = {1.2, 2.5e-3}, shape_row = {0.026, 2e-4}, counted_sample = {0.1, 1e-3};
    const pxf_cuboid *cuboid = &pass->cuboid;
    const double bytes = (double)pxf_shape_bytes(&pass->filtered);
    pxf_cost total = {.compile_ms = 500};
    if (pxf_cuboid_is_cube(cuboid))
        pxf_add_work(&total.time, cube, bytes);
    else if (cuboid->rows)
        pxf_add_work(&total.time, shape_row, bytes * (cuboid->row_count + cuboid->window.width));
    else
        pxf_add_work(&total.time, counted_sample, bytes * pxf_cuboid_samples(cuboid));
    return total;
}

const pxf_primitive pxf_cuboid_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                          pxf_same_coordinates, pxf_window_split_channels, cost),
                                            .release_spec = release_spec, .release = release};
