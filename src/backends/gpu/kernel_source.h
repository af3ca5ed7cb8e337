/* Specialising a kernel: the generated macros and point programs, its constants, and the files in kernels/. */
#ifndef PXF_BACKENDS_GPU_KERNEL_SOURCE_H
#define PXF_BACKENDS_GPU_KERNEL_SOURCE_H

#include "backends/gpu/recipe_parts.h"
#include "kernel_texts.h"

/* Start from {0}. Running out of memory is remembered, and reported by pxf_kernel_finish. */
typedef struct pxf_kernel_builder {
    pxf_text macros, programs;
    char *constants;
    size_t constant_bytes;
    bool has_programs, failed;
    bool outlines; /* may start as the traits' own, which saves writing macros and programs that no one reads */
} pxf_kernel_builder;

void pxf_kernel_define(pxf_kernel_builder *builder, const char *name, int64_t value);

/* Appends cleared constants, aligned to 16 bytes. Returns them, to be filled before the next call, or NULL. */
void *pxf_kernel_reserve(pxf_kernel_builder *builder, size_t bytes, size_t *offset);
/* The same, with a macro for their offset. */
void *pxf_kernel_constants(pxf_kernel_builder *builder, const char *macro, size_t bytes);

/* SAMPLE_SIZE, the border rule and the fill values at FILL_AT. */
void pxf_kernel_add_window(pxf_kernel_builder *builder, const pxf_window *window, pxf_kernel_arguments *arguments);
/* The same for any type, with a fill of its own, which is laid out as registers carry it. */
void pxf_kernel_add_border(pxf_kernel_builder *builder, const pxf_window *window, const double *fill,
                           pxf_kernel_arguments *arguments);
/* What filter_math.h needs besides for a weighted sum, but for its shifts. */
void pxf_kernel_add_arithmetic(pxf_kernel_builder *builder, pxf_arithmetic arithmetic, int32_t bias, double offset,
                               pxf_kernel_arguments *arguments);

/* Hands the source and the constants to `launch` and frees the rest. `files` ends with NULL. `resident_blocks` is
 * how many blocks a multiprocessor should hold, which caps the registers. */
pxf_status pxf_kernel_finish(pxf_kernel_builder *builder, const pxf_gpu_traits *traits, int32_t threads,
                             int32_t resident_blocks, const char *const *files, pxf_launch *launch, pxf_error *error);

#endif
