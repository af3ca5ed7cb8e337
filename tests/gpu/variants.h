/* Pipelines that between them reach every variant of every kernel. */
#ifndef TESTS_GPU_VARIANTS_H
#define TESTS_GPU_VARIANTS_H

#include "backends/gpu/recipe.h"
#include "support/unit.h"

typedef struct variant {
    const char *pipeline;
    pxf_type type;
    int channels;
    bool last_is_alpha;
} variant;

extern const variant variants[];
extern const int variant_count;

/* A CUDA device of this compute capability, or with 0 an OpenCL device that has only what pixfuse needs. */
pxf_gpu_traits traits_of_architecture(int architecture);

/* A recipe with the schedule that it refers to. */
typedef struct planned {
    pxf_schedule *schedule;
    pxf_recipe recipe;
} planned;

pxf_status plan_variant(planned *p, const variant *v, const pxf_gpu_traits *traits, pxf_error *error);
void planned_free(planned *p);

#endif
