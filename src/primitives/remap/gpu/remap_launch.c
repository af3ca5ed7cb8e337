/* Host code for kernels/remap.cl. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/point/gpu/program_source.h"

enum {
    THREADS = PXF_MIN_THREADS,
    TILE_BYTES = 16384,
    FEWEST_LINES = 8,
    /* That a thread has in flight. */
    BATCH_SAMPLES = 24
};

/* `along` pixels of each of `lines` source rows. */
typedef struct tile_size {
    int64_t along, lines;
} tile_size;

/* A transposed tile is nearly square, since it is read along one side and written along the other. */
static tile_size choose_tile(bool transposes, int64_t pixel_bytes) {
    tile_size tile = transposes ? (tile_size){THREADS / 2, THREADS} : (tile_size){THREADS, THREADS / 2};
    while (tile.along * tile.lines * pixel_bytes > TILE_BYTES) {
        if (tile.lines > (transposes ? tile.along : FEWEST_LINES))
            tile.lines /= 2;
        else
            tile.along /= 2;
    }
    return tile;
}

static pxf_status fill_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_pass *pass,
                              const pxf_shape *source, pxf_error *error) {
    const pxf_remap *remap = &pass->remap;
    const tile_size tile = choose_tile(remap->transposes, pxf_pixel_bytes(&pass->filtered));
    int64_t batch = pxf_min(tile.lines, 16);
    while (batch > 1 && batch * source->channels * (source->type == PXF_F64 ? 2 : 1) > BATCH_SAMPLES)
        batch /= 2;
    pxf_kernel_arguments *a = &launch->arguments;
    a->width = pass->filtered.width;
    a->height = (int)pass->filtered.height;
    a->blocks_across = (unsigned)pxf_divide_up(a->width, remap->transposes ? tile.lines : tile.along);
    a->blocks_down = (unsigned)pxf_divide_up(a->height, remap->transposes ? tile.along : tile.lines);

    pxf_kernel_builder builder = {.outlines = traits->outlines};
    const pxf_item_program programs[] = {pxf_item_program_of(&pass->load, PXF_ROLE_LOAD, source),
                                         pxf_item_program_of(&pass->store, PXF_ROLE_STORE, &pass->filtered)};
    pxf_kernel_add_programs(&builder, programs, 2);
    double fill[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < pass->filtered.channels; c++)
        fill[c] = pxf_remap_fill(remap, c);
    pxf_kernel_add_border(&builder, &remap->window, fill, a);
    pxf_remap_axis *axes = pxf_kernel_constants(&builder, "AXES_AT", 2 * sizeof *axes);
    if (axes) {
        axes[0] = remap->x;
        axes[1] = remap->y;
    }
    pxf_kernel_define(&builder, "CHANNELS", pass->filtered.channels);
    pxf_kernel_define(&builder, "FLOATS", pass->filtered.type == PXF_F32);
    pxf_kernel_define(&builder, "TRANSPOSES", remap->transposes);
    pxf_kernel_define(&builder, "FILLS", remap->window.border == PXF_BORDER_CONSTANT);
    pxf_kernel_define(&builder, "ALONG", tile.along);
    pxf_kernel_define(&builder, "LINES", tile.lines);
    pxf_kernel_define(&builder, "BATCH", batch);
    const char *const files[] = {pxf_text_of_remap_math_h, pxf_text_of_tile_store_h, pxf_text_of_remap_cl, NULL};
    return pxf_kernel_finish(&builder, traits, THREADS, source->channels > 4 ? 4 : 8, files, launch, error);
}

/* A crop with one program is that program over a part of its source. */
pxf_status pxf_add_remap_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    const pxf_remap *remap = &pass->remap;
    const int32_t source = pass->load.sources[0];
    pxf_shape shape = *pxf_recipe_shape(recipe, source);
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, pxf_side_of(&pass->store, source), pass->target);
    const bool loads = !pxf_point_is_copy(&pass->load), stores = !pxf_point_is_copy(&pass->store);
    if (!pxf_remap_is_crop(remap, &pass->filtered) || (loads && stores) || pass->store.source_count > 1) {
        *method = "one tiled kernel";
        return fill_launch(launch, &recipe->traits, pass, &shape, error);
    }
    *method = "one point kernel";
    shape.width = pass->filtered.width;
    shape.height = pass->filtered.height;
    launch->part = (pxf_launch_part){shape.width, shape.height, .from_x = remap->x.origin + remap->x.start,
                                     .from_y = remap->y.origin + remap->y.start};
    return pxf_point_launch(launch, &recipe->traits, loads ? &pass->load : &pass->store, &shape, error);
}
