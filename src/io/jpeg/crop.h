/* Decoding only a rectangle of a JPEG, with the bytes that a whole decode gives there. The entropy coding of the rest
 * is still undone, to the file's end, so the same damage is found. These calls may jump, as libjpeg's do. */
#ifndef PXF_IO_JPEG_CROP_H
#define PXF_IO_JPEG_CROP_H

#include <pixfuse/parts.h>

#include "io/jpeg/errors.h"

/* For a codec that has read its header. */
bool pxf_jpeg_can_crop(j_decompress_ptr codec);
/* For one that has just started to decompress. Goes to the first row of `wanted`. Returns the column at which decoded
 * rows then start; they have `output_width` pixels. */
int64_t pxf_jpeg_start_crop(j_decompress_ptr codec, const pxf_region *wanted);
/* Goes through the rows that are left, if any, making as few pixels as it can. */
void pxf_jpeg_skip_rest(j_decompress_ptr codec);

#endif
