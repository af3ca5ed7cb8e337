/* What each kind of pass uses to add its launches and buffers to a recipe. */
#ifndef PXF_BACKENDS_GPU_RECIPE_PARTS_H
#define PXF_BACKENDS_GPU_RECIPE_PARTS_H

#include "backends/gpu/recipe.h"
#include "primitives/point/simplify.h"

/* All passes share these slots for the buffers that live only within one. */
typedef enum pxf_pass_slot {
    PXF_IMAGE_SLOT,
    PXF_SECOND_IMAGE_SLOT,
    PXF_WORK_SLOT,
    PXF_PASS_SLOTS
} pxf_pass_slot;

enum {
    PXF_MAX_LAUNCHES_PER_PASS = 8,
    PXF_MAX_BUFFERS_PER_PASS = 8
};

/* Interleaved, with wide rows starting on a vector. */
pxf_image pxf_scratch_layout(const pxf_shape *shape);

/* These return the buffer. Several may share a slot, as views of the same memory. Kernels lay out the second kind
 * themselves, and get `shape` only for its batch. */
int32_t pxf_recipe_add_buffer(pxf_recipe *recipe, pxf_image layout, pxf_pass_slot slot);
int32_t pxf_recipe_add_memory(pxf_recipe *recipe, const pxf_shape *shape, int64_t bytes, pxf_pass_slot slot);

/* A cleared launch, whose `work` is its target. */
pxf_launch *pxf_recipe_add_launch(pxf_recipe *recipe, int32_t source, int32_t side, int32_t target);
/* Fills a cleared launch, but for its buffers. `source` is the shape of the program's first source. */
pxf_status pxf_point_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_point_program *program,
                            const pxf_shape *source, pxf_error *error);
/* Runs a program by itself, with `source` in place of its first. */
pxf_status pxf_recipe_add_point(pxf_recipe *recipe, const pxf_point_program *program, int32_t source, int32_t target,
                                pxf_error *error);

static inline const pxf_shape *pxf_recipe_shape(const pxf_recipe *recipe, int32_t buffer) {
    return &recipe->buffers[buffer].layout.shape;
}

static inline int32_t pxf_side_of(const pxf_point_program *program, int32_t otherwise) {
    return program->source_count > 1 ? program->sources[1] : otherwise;
}

/* One for each kind of pass. `method` is a few words for people on how it runs. */
typedef pxf_status pxf_pass_adder(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error);

#define PXF_DECLARE_ADDER(KIND, name) pxf_pass_adder pxf_add_##name##_pass;
PXF_PRIMITIVES(PXF_DECLARE_ADDER)

#endif
