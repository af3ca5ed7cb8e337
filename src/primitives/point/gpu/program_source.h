/* Point programs as kernel text; kernels/program.h is the device code. */
#ifndef PXF_PRIMITIVES_POINT_GPU_PROGRAM_SOURCE_H
#define PXF_PRIMITIVES_POINT_GPU_PROGRAM_SOURCE_H

#include "backends/gpu/kernel_source.h"

/* Where in a kernel a program runs, which decides the side that meets device memory. */
typedef enum pxf_point_role {
    PXF_ROLE_POINT,
    PXF_ROLE_LOAD,
    PXF_ROLE_STORE
} pxf_point_role;

/* A program with the sizes of its items and groups, as kernels/samples.h means those words. */
typedef struct pxf_item_program {
    const pxf_point_program *program;
    pxf_point_role role;
    int32_t in_count, in_size, out_count, out_size, group;
} pxf_item_program;

/* The items in a group, from the bytes of one on its way in and out. `on_device` is the one to make vectors of. */
int32_t pxf_group_items(int32_t in, int32_t out, int32_t on_device);
/* `source` is the shape of the program's first source. */
pxf_item_program pxf_item_program_of(const pxf_point_program *program, pxf_point_role role, const pxf_shape *source);

enum {
    PXF_MAX_LOCAL_CONSTANT_BYTES = 4096
};

/* Adds all of a kernel's programs, before any other constants. */
void pxf_kernel_add_programs(pxf_kernel_builder *builder, const pxf_item_program *programs, int count);

#endif
