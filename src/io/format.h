/* The table of file formats, and what a format's decoder and encoder provide. Their messages give the cause only. */
#ifndef PXF_IO_FORMAT_H
#define PXF_IO_FORMAT_H

#include <pixfuse/file.h>

typedef struct pxf_writer pxf_writer;

/* Rows are gapless and interleaved, with samples in the machine's byte order, and go from the top as stored. */
typedef struct pxf_decoder {
    size_t state_bytes; /* the reader's `state` arrives as so many cleared bytes */
    /* Fills the reader's `stored` and `metadata`, and calls pxf_reader_admit before allocating by the image's size. */
    pxf_status (*open)(pxf_reader *reader, pxf_error *error);
    /* Called for every row in each of the reader's `passes`, with what the earlier passes left in that row. */
    pxf_status (*read_row)(pxf_reader *reader, void *row, pxf_error *error);
    /* Checks what follows the last row. May be NULL. */
    pxf_status (*finish)(pxf_reader *reader, pxf_error *error);
    /* Releases what the state refers to, however far `open` got. */
    void (*close)(void *state);
} pxf_decoder;

typedef struct pxf_encoder {
    size_t state_bytes; /* the writer's `state` arrives as so many cleared bytes */
    /* The writer's shape is one that its format holds. */
    pxf_status (*open)(pxf_writer *writer, pxf_error *error);
    pxf_status (*write_row)(pxf_writer *writer, const void *row, pxf_error *error);
    /* Writes what follows the last row. May be NULL. */
    pxf_status (*finish)(pxf_writer *writer, pxf_error *error);
    /* Releases what the state refers to, however far `open` got. */
    void (*close)(void *state);
} pxf_encoder;

extern const pxf_decoder pxf_png_decoder, pxf_jpeg_decoder, pxf_pnm_decoder;
extern const pxf_encoder pxf_png_encoder, pxf_jpeg_encoder, pxf_pnm_encoder, pxf_pbm_encoder;

enum {
    PXF_HOLDS_GRAY = 1,
    PXF_HOLDS_RGB = 2,
    PXF_HOLDS_ALPHA = 4, /* as the last channel */
    PXF_HOLDS_U16 = 8,
    PXF_SIGNATURE_BYTES = 16
};

typedef struct pxf_format {
    const char *name;  /* "jpeg" */
    const char *title; /* "JPEG" */
    const char *extensions[2];
    /* How its files may start. '?' is any byte, '.' a zero byte, and '_' white space or a PNM comment. */
    const char *signatures[4];
    const pxf_decoder *decoder; /* NULL, like the encoder, for a format that is only recognised */
    const pxf_encoder *encoder;
    unsigned holds;
    int64_t max_side;
} pxf_format;

/* These three return NULL where no format fits. `head` is up to PXF_SIGNATURE_BYTES from the start of a file. */
const pxf_format *pxf_format_of_content(const uint8_t *head, size_t length);
const pxf_format *pxf_format_of_extension(const char *extension);
const pxf_format *pxf_format_of_path(const char *path);

/* For messages. */
#define PXF_FORMATS_READ "PNG, JPEG, PBM, PGM and PPM"
#define PXF_FORMATS_WRITTEN "png, jpg, jpeg, pgm, ppm, pbm and pnm"

/* Fails, naming the stages to add, unless the format can hold the shape. */
pxf_status pxf_format_check_shape(const pxf_format *format, const pxf_shape *shape, pxf_error *error);

#endif
