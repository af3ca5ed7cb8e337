/* Writing an image file strip by strip. Messages start with the file's name. */
#ifndef PXF_IO_WRITER_H
#define PXF_IO_WRITER_H

#include "io/metadata.h"
#include "io/options.h"
#include "io/sink.h"

struct pxf_writer {
    pxf_sink sink;
    const pxf_format *format;
    pxf_file_options options;
    pxf_shape shape;
    pxf_metadata metadata; /* only what is true of this picture */
    int64_t next_row;
    void *state;

    char *name;    /* for messages */
    void *staging; /* one row, for images whose rows are not packed */
};

/* `shape` has been checked. `origin` is as for pxf_file_write. */
pxf_status pxf_writer_open(const char *path, const pxf_shape *shape, const pxf_reader *origin,
                           const pxf_file_options *options, pxf_writer **writer, pxf_error *error);
/* Appends the rows of a checked host image, which has the writer's shape but for its height. With the last row the
 * file is complete and gets its name. After a failure the writer can only be closed. */
pxf_status pxf_writer_write(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
/* Leaves nothing behind of a file that is not complete. Accepts NULL. */
void pxf_writer_close(pxf_writer *writer);

#endif
