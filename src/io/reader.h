/* The reader as its decoders see it. Its calls are in <pixfuse/file.h>. */
#ifndef PXF_IO_READER_H
#define PXF_IO_READER_H

#include "io/metadata.h"
#include "io/options.h"
#include "io/source.h"

struct pxf_reader {
    pxf_source source;
    const pxf_format *format;
    pxf_file_options options;
    void *state;

    /* The decoder sets these. */
    pxf_shape stored; /* before it is turned upright */
    pxf_metadata metadata;
    int32_t passes; /* 1 unless the file is interlaced */

    char *name; /* for messages */
    pxf_file_info info;
    int64_t next_row;
    bool failed;
    void *staging; /* one row, or the whole picture where rows cannot be handed on as they are decoded */
};

/* Takes the shape that the header claims, unless it is over the limits or the rest of the file is shorter than
 * `least_bytes`, the fewest that such a picture could be coded in. */
pxf_status pxf_reader_admit(pxf_reader *reader, const pxf_shape *stored, double least_bytes, pxf_error *error);

#endif
