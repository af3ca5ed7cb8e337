/* Planning a pipeline for a device and a shape, and running it. */
#ifndef PIXFUSE_PLAN_H
#define PIXFUSE_PLAN_H

#include <pixfuse/device.h>
#include <pixfuse/meaning.h>
#include <pixfuse/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Immutable, and may be shared between threads. It does not refer to the pipeline that it was made from. */
typedef struct pxf_plan pxf_plan;
/* Scratch memory for a plan. It serves one run at a time: give each thread or stream its own. */
typedef struct pxf_workspace pxf_workspace;

PXF_API pxf_status pxf_plan_create(pxf_device *device, const pxf_pipeline *pipeline, const pxf_shape *input,
                                   pxf_plan **plan, pxf_error *error);
/* The same for an input that is no plain picture, such as a reader's info describes. */
PXF_API pxf_status pxf_plan_create_with(pxf_device *device, const pxf_pipeline *pipeline, const pxf_shape *input,
                                        const pxf_meaning *meaning, pxf_plan **plan, pxf_error *error);
/* Destroy a plan after its workspaces. */
PXF_API void pxf_plan_destroy(pxf_plan *plan);

PXF_API pxf_shape pxf_plan_output_shape(const pxf_plan *plan);
/* It lasts as long as the plan, and has no axes. Its depth is 0 after `project`. A result's slices cover all of the
 * input's, so their spacing grows as their number shrinks. */
PXF_API const pxf_meaning *pxf_plan_output_meaning(const pxf_plan *plan);
/* The affine transform from the result to the input. The result's point (x, y) shows the input's
 * (m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]), with the corners of pixels at whole numbers. False if there
 * is none, as after fft. */
PXF_API bool pxf_plan_output_transform(const pxf_plan *plan, double m[6]);

typedef enum pxf_plan_property {
    PXF_PLAN_PASSES = 0, /* how many fused passes the pipeline became */
    /* How many pixels to each side of an output pixel can affect it. After a histogram or frequency stage any pixel
     * can, and a geometry stage takes pixels from their places. These are then the input's width or height less 1. */
    PXF_PLAN_HALO_LEFT = 1,
    PXF_PLAN_HALO_RIGHT = 2,
    PXF_PLAN_HALO_TOP = 3,
    PXF_PLAN_HALO_BOTTOM = 4,
    PXF_PLAN_SCRATCH_BYTES = 5, /* what a workspace takes on the device, besides copies of host images */
    /* The halo in slices of a volume, before and after. It is the depth less 1 where any slice can count. */
    PXF_PLAN_HALO_FRONT = 6,
    PXF_PLAN_HALO_BACK = 7
} pxf_plan_property;

/* -1 for an unknown property. */
PXF_API int64_t pxf_plan_get(const pxf_plan *plan, pxf_plan_property property);
/* One line for people: a pass's stages, arithmetic and kernel. The wording may change. NULL past the last pass. */
PXF_API const char *pxf_plan_describe_pass(const pxf_plan *plan, size_t pass);

PXF_API pxf_status pxf_workspace_create(const pxf_plan *plan, pxf_workspace **workspace, pxf_error *error);
/* Synchronise the stream of its last run first. */
PXF_API void pxf_workspace_destroy(pxf_workspace *workspace);

/* Runs the workspace's plan. The images have the plan's input and output shapes and do not overlap; each is in host
 * memory or in the device's kind. If both are on a GPU the run is only enqueued on `stream` (see
 * pxf_device_synchronize); otherwise it is done on return. Only a workspace's first run allocates or compiles, except
 * that the first between planar images does so too, and that on a GPU the first with host memory, and the first with
 * gaps in that, add buffers. */
PXF_API pxf_status pxf_run(pxf_workspace *workspace, const pxf_image *input, const pxf_image *output, void *stream,
                           pxf_error *error);

/* What a stage found, such as Otsu's level. Owned by the library, which may add fields at the end: use it through the
 * pointer only. */
typedef struct pxf_reported_value {
    const struct pxf_reported_value *next; /* that of a later stage, or NULL */
    const char *name;                      /* "otsu"; "otsu_2" for the second such stage, and so on */
    int64_t images;                        /* the batch, or its volumes */
    int32_t channels;                      /* of the stage's result */
    const double *numbers;                 /* [image * channels + channel], in the units of the stage's input */
} pxf_reported_value;

/* The values of the workspace's last run, which must have succeeded; synchronise its stream first. `*values` is the
 * first, or NULL if no stage reports any. They last until this is called again or the workspace is destroyed. */
PXF_API pxf_status pxf_workspace_get_values(pxf_workspace *workspace, const pxf_reported_value **values,
                                            pxf_error *error);

typedef enum pxf_phase {
    PXF_PHASE_STARTUP = 0, /* allocating, and compiling or loading kernels */
    PXF_PHASE_UPLOAD = 1,
    PXF_PHASE_COMPUTE = 2, /* 0 for a run that was only enqueued */
    PXF_PHASE_DOWNLOAD = 3
} pxf_phase;

/* How long a phase of the workspace's last run took, in milliseconds. -1 for an unknown phase. */
PXF_API double pxf_workspace_phase_ms(const pxf_workspace *workspace, pxf_phase phase);

/* Times the plan on a copy of the host image `input` that is resident on the device, and beside it a plain copy that
 * moves as many bytes as the plan's input and output hold together. Each is the median of `runs` after a warm-up. */
PXF_API pxf_status pxf_plan_benchmark(const pxf_plan *plan, const pxf_image *input, int32_t runs, double *ms,
                                      double *copy_ms, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
