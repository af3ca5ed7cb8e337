#include "core/error.h"
#include "primitives/primitive.h"

enum {
    /* With these, counts and positions fit 31 bits, and an image's tables and counts take at most 400 MB. */
    MOST_TILE_PIXELS = 1 << 29,
    MOST_BINS = 1 << 26
};

static pxf_tile_axis cut_axis(int64_t length, int32_t tiles, bool pads) {
    const int side = (int)(length / tiles) + pads;
    return (pxf_tile_axis){tiles, side, 0.5f / (float)side};
}

/* As in OpenCV, tiles grow along both axes unless they divide both. */
static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    const pxf_clahe_spec *asked = &spec->clahe;
    const bool pads = input->width % asked->across || input->height % asked->down;
    pxf_tile_grid *grid = &pass->clahe.grid;
    pass->clahe = (pxf_clahe){asked->window,
                              {cut_axis(input->width, asked->across, pads), cut_axis(input->height, asked->down, pads),
                               .bins = (int)pxf_type_max(input->type) + 1}};
    const double area = (double)grid->x.side * grid->y.side;
    if (area > MOST_TILE_PIXELS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a tile holds at most 2^29 pixels; ask for more tiles");
    if (pxf_clahe_tables(&pass->clahe) * grid->bins > MOST_BINS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "tiles times channels may be at most %d on %s; ask for fewer tiles",
                        MOST_BINS / grid->bins, pxf_type_name(input->type));
    grid->limit = (int)(asked->clip > 0 ? fmin(fmax(asked->clip * area / grid->bins, 1), area) : area);
    grid->scale = (float)(grid->bins - 1) / (float)area;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const pxf_tile_grid *grid = &pass->clahe.grid;
    pxf_text_append(text, "a histogram of %d bins for each of %dx%d tiles", grid->bins, grid->x.tiles, grid->y.tiles);
}

static pxf_needs needs(const pxf_pass *pass) {
    (void)pass;
    return (pxf_needs){PXF_ON_WHOLE_IMAGE, PXF_ROWS_IN_ANY_ORDER, .precision = PXF_ARITHMETIC_FLOAT};
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds mapped_sample = {1, 4e-3}, bin = {2, 0.02};
    const pxf_clahe *clahe = &pass->clahe;
    const int64_t bins = pxf_clahe_tables(clahe) * clahe->grid.bins;
    pxf_cost total = {.compile_ms = 500, .table_bytes = bins * (int64_t)pxf_type_size(pass->filtered.type)};
    pxf_add_work(&total.time, mapped_sample,
                 pxf_sample_count(&pass->filtered) * (pass->filtered.type == PXF_U8 ? 1 : 3));
    pxf_add_work(&total.time, bin, (double)bins * (double)pass->filtered.batch);
    return total;
}

const pxf_primitive pxf_clahe_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, pxf_window_cut,
                                                         pxf_same_coordinates, pxf_window_split_channels, cost)};
