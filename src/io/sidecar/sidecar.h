/* The files that GIS programs keep beside an image, and believe before the image itself: overviews (.ovr), GDAL's
 * .aux.xml, and world files. */
#ifndef PXF_IO_SIDECAR_SIDECAR_H
#define PXF_IO_SIDECAR_SIDECAR_H

#include "io/writer.h"

/* Commits the writer's sink, and takes out of the file's sidecars what was true of the old file only. If a text among
 * them cannot be put right, this fails before anything has changed. */
pxf_status pxf_commit_with_sidecars(pxf_writer *writer, bool replaces_origin, pxf_error *error);

#endif
