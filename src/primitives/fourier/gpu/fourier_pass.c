/* Choosing the launches of a Fourier pass. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/fourier/gpu/transform_launch.h"

static pxf_launch *add_work_launch(pxf_recipe *recipe, int32_t source, int32_t side, int32_t target, int32_t work) {
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, side, target);
    launch->work = work;
    return launch;
}

/* A line of the last sweep is one channel. A store program that needs several runs afterwards, by itself. */
static pxf_status add_rows_backward(pxf_recipe *recipe, const pxf_pass *pass, const pxf_sweeps *sweeps, int32_t work,
                                    pxf_error *error) {
    const pxf_shape *result = &pass->fourier.result;
    const bool fuses = pass->store.per_sample || result->channels == 1;
    const int32_t target =
        fuses ? pass->target : pxf_recipe_add_buffer(recipe, pxf_scratch_layout(result), PXF_IMAGE_SLOT);
    pxf_launch *launch = add_work_launch(recipe, work, pxf_side_of(&pass->store, work), target, work);
    PXF_TRY(pxf_transform_launch(launch, sweeps, PXF_SWEEP_ROWS_BACKWARD,
                                 fuses ? &pass->store : pxf_copy_program(PXF_F32), result, error));
    return fuses ? PXF_OK : pxf_recipe_add_point(recipe, &pass->store, target, pass->target, error);
}

pxf_status pxf_add_fourier_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "a kernel for each sweep";
    const pxf_fourier *fourier = &pass->fourier;
    const pxf_sweeps sweeps = pxf_sweeps_of(&recipe->traits, pass);
    const int32_t source = pass->load.sources[0];
    const pxf_shape *shape = pxf_recipe_shape(recipe, source);
    const int32_t work = pxf_recipe_add_memory(recipe, &fourier->result, sweeps.work_bytes, PXF_WORK_SLOT);

    const bool inverts = fourier->mode == PXF_FOURIER_INVERSE;
    if (!inverts)
        PXF_TRY(pxf_transform_launch(pxf_recipe_add_launch(recipe, source, source, work), &sweeps, PXF_SWEEP_ROWS,
                                     &pass->load, shape, error));
    PXF_TRY(pxf_transform_launch(pxf_recipe_add_launch(recipe, source, source, work), &sweeps, PXF_SWEEP_COLUMNS,
                                 inverts ? &pass->load : NULL, shape, error));
    if (inverts || fourier->mode == PXF_FOURIER_FILTER)
        return add_rows_backward(recipe, pass, &sweeps, work, error);
    pxf_launch *launch = add_work_launch(recipe, work, pxf_side_of(&pass->store, work), pass->target, work);
    return pxf_unfold_launch(launch, &sweeps, &pass->store, error);
}
