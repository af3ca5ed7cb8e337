/* The segments of a JPEG that hold metadata. */
#ifndef PXF_IO_JPEG_SEGMENTS_H
#define PXF_IO_JPEG_SEGMENTS_H

#include "io/jpeg/errors.h"
#include "io/metadata/metadata.h"

/* The first comes before the header is read, and the second after. */
void pxf_jpeg_save_segments(j_decompress_ptr codec);
void pxf_jpeg_read_segments(j_decompress_ptr codec, pxf_metadata *metadata);

/* Appends whole segments for all but the resolution and the profile. This uses up the metadata's tags. */
pxf_status pxf_jpeg_make_segments(pxf_metadata *metadata, pxf_bytes *out, pxf_error *error);

#endif
