/* Running one pipeline on images of many sizes, or with other numbers and operand images each time.
 *
 *     pxf_program_create       once
 *     pxf_program_set_number   for each $name that changes
 *     pxf_program_bind         to the input's shape, which gives the result's
 *     pxf_program_run
 */
#ifndef PIXFUSE_PROGRAM_H
#define PIXFUSE_PROGRAM_H

#include <pixfuse/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A pipeline on a device, with what has been compiled for it and with its scratch memory. It serves one run at a time:
 * give each thread or stream its own. */
typedef struct pxf_program pxf_program;

/* The pipeline must outlive the program, and stay as it is. */
PXF_API pxf_status pxf_program_create(pxf_device *device, const pxf_pipeline *pipeline, pxf_program **program,
                                      pxf_error *error);
/* Synchronise the stream of its last run first. */
PXF_API void pxf_program_destroy(pxf_program *program);

/* The value of $name, until it is set again. The program must then be bound again. */
PXF_API pxf_status pxf_program_set_number(pxf_program *program, const char *name, double value, pxf_error *error);
/* The image of `load $name`, of any layout, in host memory or in the device's kind. Its samples are not copied: each
 * run reads them. Its batch is the input's, or 1 to serve all of those. Bind again only if its shape has changed. */
PXF_API pxf_status pxf_program_set_image(pxf_program *program, const char *name, const pxf_image *image,
                                         pxf_error *error);
/* What the image of `load $name` means, such as which of its samples are missing; NULL for a plain picture. It is
 * copied, but for any palette and axes, and holds until it is set again. The program must then be bound again. */
PXF_API pxf_status pxf_program_set_meaning(pxf_program *program, const char *name, const pxf_meaning *meaning,
                                           pxf_error *error);

/* Readies the program for an input of this shape and meaning, which may be NULL. The pipeline is fused once for each
 * variant: a type and channels, and the stages that have work to do. Other sizes and numbers then take microseconds.
 * `plan` may be NULL. `*plan` describes the binding; it is the program's, and lasts until the next such call. */
PXF_API pxf_status pxf_program_bind(pxf_program *program, const pxf_shape *input, const pxf_meaning *meaning,
                                    const pxf_plan **plan, pxf_error *error);

/* As pxf_run. The first run after a binding allocates if the program has less memory than that needs, and on a GPU it
 * may compile kernels, and waits for the stream. */
PXF_API pxf_status pxf_program_run(pxf_program *program, const pxf_image *input, const pxf_image *output, void *stream,
                                   pxf_error *error);
/* For the values and the times of the last run. It is the program's, and is NULL unless that is bound. */
PXF_API pxf_workspace *pxf_program_workspace(pxf_program *program);

#ifdef __cplusplus
}
#endif

#endif
