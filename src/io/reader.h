/* The reader as its decoders and the runner see it. Its public calls are in <pixfuse/file.h>. */
#ifndef PXF_IO_READER_H
#define PXF_IO_READER_H

#include <pixfuse/parts.h>

#include "io/metadata/metadata.h"
#include "io/options.h"
#include "io/sidecar/sidecar.h"
#include "io/stack/stack.h"
#include "io/stream/source.h"

/* What a decoder finds in a page's header. */
typedef struct pxf_page {
    pxf_shape stored;      /* before it is turned upright */
    pxf_shape full;        /* and before it is reduced */
    pxf_metadata metadata; /* once the page is open, it is that of the full upright picture */
    /* Of the samples as they are read. The reader adds the axes, and a `white` that follows from the two below. */
    pxf_meaning meaning;
    char stored_kind;         /* 'u', 'i' or 'f' */
    int32_t stored_bits;      /* of a sample in the file. Where these two stay 0, they are those of the shape's type */
    const char *stored_model; /* "CMYK", "Lab", "YCbCr" or "palette", where the file's samples are such; else NULL */
    bool measurement;         /* a GeoTIFF, ImageJ or OME file, which is read as stored */
    bool inverting;           /* such a one is shown with 0 as white */
    bool set_is_black;        /* its samples are inverted as they are read */
    bool own_layout;          /* it is laid out as pixfuse writes, and may then be of any size for its bytes */
    const char *whole;        /* why decoding takes memory for all of it, as in "it is interlaced", or NULL */
    bool at_once;             /* it cannot be decoded a row at a time */
    size_t decoder_bytes;     /* about what the decoder allocates by the image's size */
    int32_t most_reduction;   /* it can be decoded so many times smaller, or by a lesser power of 2; or 0 */
    bool crops;               /* its decoder can leave out what is not in pxf_reader_stored_region */
    int64_t tile_width, tile_height; /* of a TIFF in tiles; or 0 */
    pxf_mask_reading mask;
} pxf_page;

struct pxf_reader {
    pxf_source source;
    const pxf_format *format;
    pxf_file_options options;
    int64_t page_count; /* 1 unless the decoder sets it */
    pxf_stack stack;
    void *file_state;
    pxf_sidecars sidecars;
    uint64_t only_directory; /* of a TIFF, where this reads the mask of another reader's page; or 0 */

    int64_t page;
    int32_t reduction; /* these two were asked for, and last until another page is started; or 0 */
    pxf_region wanted; /* of the upright picture */
    void *state;
    pxf_page found;
    uint16_t *palette;             /* the memory of the page's */
    pxf_colour_transform *to_srgb; /* for its rows, or NULL */

    char *name; /* for messages */
    pxf_file_info info;
    int64_t next_row;
    bool failed;
    bool broken_off;   /* a tolerant reader has met damage that the decoder cannot get past; the rest is 0 */
    pxf_error warning; /* its status is PXF_OK until there is one */
    void *row;         /* for images whose rows are not packed; or a band of rows that are to be turned */
    void *picture;     /* all of it, where rows cannot be handed on as they are decoded */
};

/* Opens one directory of a reader's TIFF as a file of its own. */
pxf_status pxf_reader_open_directory(const pxf_reader *parent, uint64_t directory, const pxf_file_options *options,
                                     pxf_reader **reader, pxf_error *error);

/* Whether the page is read as the colours of its indices or inks, and whether its few bits are scaled to its type's. */
bool pxf_page_is_converted(const pxf_page *page);
bool pxf_reader_scales(const pxf_reader *reader);

/* About the most bytes that reading this page takes, besides the image that is read into. That is the whole picture or
 * more for an interlaced or progressive one, for WebP, and for a turned one in strips, which `why` then says;
 * otherwise it is NULL. */
size_t pxf_reader_memory(const pxf_reader *reader, bool in_strips, const char **why);

/* Before the page's first row: goes on with a single thread, which takes less memory. The message has no name. */
pxf_status pxf_reader_economise(pxf_reader *reader, pxf_error *error);

/* These come before the page's first row. The first has it decoded up to `most` times smaller, where its format can;
 * the info's shape and meaning then say so. */
void pxf_reader_reduce(pxf_reader *reader, int64_t most);
/* Converts the colours of this page and of later ones, but for those of measurements. The message has no name. */
pxf_status pxf_reader_show_as_srgb(pxf_reader *reader, pxf_error *error);
/* Where the reader can narrow, reading then need only fill `wanted`, which lies in the picture and is not empty. Rows
 * keep their length and are all to be read. Their other pixels are unspecified. */
bool pxf_reader_can_narrow(const pxf_reader *reader);
void pxf_reader_narrow(pxf_reader *reader, const pxf_region *wanted);
/* What is to be decoded of the stored picture. */
pxf_region pxf_reader_stored_region(const pxf_reader *reader);
/* For reader.c, on a page that has just been opened. */
void pxf_reader_apply_reduction(pxf_reader *reader);

/* Puts the file's name, and the page if it has several, before the message of a failure. Returns `status`. */
pxf_status pxf_reader_blame(const pxf_reader *reader, pxf_status status, pxf_error *error);

/* Takes the shape that the header claims, unless it is over the limits or the rest of the file is shorter than
 * `least_bytes`, the fewest that such a picture could be coded in. */
pxf_status pxf_reader_admit(pxf_reader *reader, const pxf_shape *stored, double least_bytes, pxf_error *error);

/* Gives the page's meaning a palette of so many colours, all opaque black, for the decoder to fill. NULL if memory ran
 * out. Only for a page that is read as indices. */
uint16_t *pxf_reader_make_palette(pxf_reader *reader, int32_t size);

/* For a decoder that can go on after damage, from the thread that called it. A tolerant reader keeps the message of
 * `damage` as its warning, and this returns PXF_OK. Otherwise it fails as `damage` says. A failure of the decoder's own
 * among the rows is tolerated too, and leaves the rest of the page 0. */
pxf_status pxf_reader_tolerate(pxf_reader *reader, const pxf_error *damage, pxf_error *error);

#endif
