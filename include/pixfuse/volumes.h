/* Reading a file as a pipeline takes it: a stack with a Z axis as a volume for each channel and time, and any other
 * page by page. A runner does this by itself. */
#ifndef PIXFUSE_VOLUMES_H
#define PIXFUSE_VOLUMES_H

#include <pixfuse/file.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The pages of a reader, in groups. It serves one thread at a time. */
typedef struct pxf_volumes pxf_volumes;

/* A volume or a flat page, ready to be planned for. Owned by the library, which may add fields at the end: use it
 * through the pointer only. */
typedef struct pxf_volume {
    pxf_shape shape; /* its batch is its slices */
    /* The depth is 0 for a flat page, and `page` is the first slice's. The axes are the file's, with the spacing of the
     * slices that are taken. */
    const pxf_meaning *meaning;
} pxf_volume;

/* Groups the pages that the reader's options take. They all stay flat if `pipeline` treats each slice as a picture of
 * its own; it may be NULL, for volumes wherever there is a Z axis. This fails if the pipeline does not suit a volume.
 * The reader must outlive the result, whose calls move it from page to page. */
PXF_API pxf_status pxf_volumes_create(pxf_reader *reader, const pxf_pipeline *pipeline, pxf_volumes **volumes,
                                      pxf_error *error);
PXF_API void pxf_volumes_destroy(pxf_volumes *volumes);

PXF_API int64_t pxf_volumes_count(const pxf_volumes *volumes);
/* Goes to the top of the first slice of one, from 0. `*volume` lasts until the next such call. */
PXF_API pxf_status pxf_volumes_start(pxf_volumes *volumes, int64_t index, const pxf_volume **volume, pxf_error *error);
/* Fills a host image of any layout with the next slices, or with the next rows of a slice or a flat page. */
PXF_API pxf_status pxf_volumes_read(pxf_volumes *volumes, const pxf_image *image, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
