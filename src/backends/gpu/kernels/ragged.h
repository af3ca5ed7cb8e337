/* The ragged build of a kernel, which takes many images that have nothing in common but the kernel. Each has a row of
 * the grid. The kernel's own text stays as it is: a prologue gives it that image's buffers, constants and arguments
 * under the names of KERNEL_PARAMETERS. The host and the kernels compile this same text. */
#ifndef PXF_BACKENDS_GPU_KERNELS_RAGGED_H
#define PXF_BACKENDS_GPU_KERNELS_RAGGED_H

/* One image's part in a launch. The launch's `start` is where the first of these lies in the table. */
typedef struct pxf_descriptor {
    pxf_index buffers_at[4];              /* from the launch's source, side, target and work */
    pxf_index constants_at, arguments_at; /* in the table */
    pxf_index blocks;                     /* the rest of its row of the grid has nothing to do */
} pxf_descriptor;

#ifdef PXF_KERNEL
#ifdef __CUDACC__
#define GRID_ROW blockIdx.y
/* A copy would be loaded at the start, and would hold registers until its last use. */
#define OWN_ARGUMENTS const pxf_kernel_arguments &arguments
#else
#define GRID_ROW get_group_id(1)
#define OWN_ARGUMENTS const pxf_kernel_arguments arguments
#endif

#define RAGGED_PARAMETERS                                                                                        \
    GLOBAL const u8 *RESTRICT all_sources, GLOBAL const u8 *RESTRICT all_sides, GLOBAL u8 *RESTRICT all_targets, \
        GLOBAL u8 *all_work, GLOBAL const u8 *RESTRICT descriptor_table, const pxf_kernel_arguments whole_launch

#define RAGGED_PROLOGUE                                                                    \
    GLOBAL const pxf_descriptor *descriptor =                                              \
        (GLOBAL const pxf_descriptor *)(descriptor_table + whole_launch.start) + GRID_ROW; \
    if (BLOCK >= (u32)descriptor->blocks)                                                  \
        return;                                                                            \
    GLOBAL const u8 *source = all_sources + descriptor->buffers_at[0];                     \
    GLOBAL const u8 *side = all_sides + descriptor->buffers_at[1];                         \
    GLOBAL u8 *target = all_targets + descriptor->buffers_at[2];                           \
    GLOBAL u8 *work = all_work + descriptor->buffers_at[3];                                \
    GLOBAL const u8 *constants = descriptor_table + descriptor->constants_at;              \
    OWN_ARGUMENTS = *(GLOBAL const pxf_kernel_arguments *)(descriptor_table + descriptor->arguments_at)
#endif

#endif
