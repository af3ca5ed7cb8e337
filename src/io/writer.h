/* Writing an image file strip by strip. Messages start with the file's name. */
#ifndef PXF_IO_WRITER_H
#define PXF_IO_WRITER_H

#include "core/pool.h"
#include "io/reader.h"
#include "io/stream/sink.h"

/* The bands that are encoded at the same time, and the rows that wait until there are enough. */
typedef struct pxf_band_queue {
    pxf_pool *pool;
    int32_t threads;
    int64_t capacity; /* in bands */
    pxf_band *bands;
    pxf_bytes *scratch; /* for each thread */
    void *above;        /* the last row that was encoded */
    void *waiting;
    int64_t waiting_rows, encoded_rows;
} pxf_band_queue;

/* What a file is written from, and to. All of it outlives the writer. */
typedef struct pxf_writing {
    const char *path;  /* or NULL */
    pxf_bytes *memory; /* takes the file where there is no path */
    int64_t pages;
    const pxf_reader *origin; /* the file that the pictures came from, at the page that is being written; or NULL */
    const int64_t *picked;    /* the origin's page for each, or NULL if they are not known to be pages of it */
    const pxf_meaning *given; /* the caller's own, whose axes go before the origin's; or NULL */
    struct pxf_grid *grids;   /* the axes in place of those of the picked pages, which the writer may change; or NULL */
} pxf_writing;

struct pxf_writer {
    pxf_sink sink;
    const pxf_format *format;
    pxf_file_options options;
    int64_t page, pages;
    void *state;
    const char *path, *name;  /* the first is NULL for a file in memory; the second is for messages */
    const pxf_reader *origin; /* these four are as in pxf_writing */
    const int64_t *picked;
    struct pxf_grid *grids;
    bool replaces_origin; /* its path is that of the origin */
    const pxf_meaning *given;
    pxf_stack stack;
    pxf_tags place;            /* the first page's georeferencing, for its sidecars */
    const char *gdal_metadata; /* for the next page's tag of that name; or NULL */

    /* Of the present page. */
    pxf_shape shape; /* without the mask channels of the rows that it is given */
    size_t row_bytes;
    pxf_changes changes;   /* from the origin's page. Their meaning has a palette only if the format holds it */
    pxf_metadata metadata; /* only what is true of this picture, and may be told */
    bool bilevel;          /* it is one u8 channel of 0 and 255 */
    int64_t band_rows;     /* follows from the page alone, so that the file is the same with any number of threads */
    size_t encoder_bytes;  /* about what the encoder allocates by the image's size, besides its bands */
    pxf_band_queue queue;
    pxf_mask_writing mask;
    bool takes_rows; /* the encoder's `take_rows` gets them, in place of bands */
};

/* Tells the options for reading an input whether the format of `path` has a place for its colour profile. */
void pxf_options_prepare_for(const char *path, pxf_file_options *options);

/* Nothing is created before the first page. */
pxf_status pxf_writer_open(const pxf_writing *writing, const pxf_file_options *options, pxf_writer **writer,
                           pxf_error *error);
/* `shape` has been checked. It has any mask channels that the changes' meaning counts. */
pxf_status pxf_writer_start_page(pxf_writer *writer, const pxf_shape *shape, const pxf_changes *changes,
                                 pxf_error *error);
/* About the most bytes that writing this page takes. That is within the options' `memory` unless one thread needs
 * more, or the format the whole picture, as WebP does. Little of it is allocated before the first rows. */
size_t pxf_writer_memory(const pxf_writer *writer);
/* Appends the rows of a checked host image, which has the page's shape but for its height. With the last row of the
 * last page the file is complete and gets its name. After a failure the writer can only be closed. */
pxf_status pxf_writer_write(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
/* In place of all the page's rows: what they become in the file, from an encoder that is not the writer's. */
pxf_status pxf_writer_write_coded(pxf_writer *writer, const pxf_bytes *header, const pxf_bytes *data, pxf_error *error);
/* Leaves nothing behind of a file that is not complete. Accepts NULL. */
void pxf_writer_close(pxf_writer *writer);

/* The writer's own memory for as many rows as it encodes at once. If all rows are made there and then written, none is
 * copied. The message has no name. */
pxf_status pxf_bands_room(pxf_writer *writer, pxf_image *room, pxf_error *error);

/* For writer.c. Planning sets the queue's `threads` and `capacity`, and returns the bytes that it will take. */
size_t pxf_bands_plan(const pxf_writer *writer, pxf_band_queue *queue);
/* Allocates the queue, unless that has been done. */
pxf_status pxf_bands_start(pxf_writer *writer, pxf_error *error);
pxf_status pxf_bands_add(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
void pxf_bands_release(pxf_band_queue *queue);

/* Whether the caller's meaning says where the image lies, which goes before what is presumed from the origin. */
bool pxf_is_given_place(const pxf_writer *writer);

/* For writer.c, from sidecar/. Commits the sink, takes out of the file's sidecars what was true of the old file
 * only, and puts in what the new one has no place for. If a text among them cannot be put right, this fails before
 * anything has changed. */
pxf_status pxf_commit_with_sidecars(pxf_writer *writer, pxf_error *error);

/* For encoders. Appends the band at a bit a pixel, with so many zero bytes before each row. Fails at a pixel that is
 * neither 0 nor 255. */
pxf_status pxf_band_pack_bits(const pxf_writer *writer, const pxf_band *band, bool black_is_set, size_t lead,
                              pxf_bytes *out, pxf_error *error);
/* The `put` of formats whose rows are all of one length and follow the header from the bottom up, as the band's do. */
pxf_status pxf_band_put_bottom_up(pxf_writer *writer, const pxf_band *band, pxf_error *error);

#endif
