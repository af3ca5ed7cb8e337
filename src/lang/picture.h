/* A picture that is an argument of a stage, such as a mask. */
#ifndef PXF_LANG_PICTURE_H
#define PXF_LANG_PICTURE_H

#include <pixfuse/meaning.h>
#include <pixfuse/pipeline.h>

#include "core/image.h"

/* The caller frees `gray`, whether or not these succeed. */
pxf_status pxf_picture_load(const char *path, const pxf_file_options *options, pxf_picture *picture, pxf_error *error);
pxf_status pxf_picture_copy(const pxf_image *image, pxf_picture *picture, pxf_error *error);

/* The same, but gapless copies that keep their type and channels. The caller frees `data` and the meaning, likewise.
 * A file's pages are the copy's batch. */
pxf_status pxf_image_load(const char *path, const pxf_file_options *options, pxf_image *copy, pxf_meaning **meaning,
                          pxf_error *error);
pxf_status pxf_image_duplicate(const pxf_image *image, pxf_image *copy, pxf_error *error);

#endif
