/* The table of file formats, and what a format's decoder and encoder provide. Their messages give the cause only. */
#ifndef PXF_IO_FORMAT_H
#define PXF_IO_FORMAT_H

#include <pixfuse/file.h>

#include "io/stream/bytes.h"

typedef struct pxf_writer pxf_writer;

/* Decodes one page. Rows are gapless and interleaved, with samples in the machine's byte order, and go from the top as
 * stored. */
typedef struct pxf_decoder {
    size_t state_bytes; /* the reader's `state` arrives as so many cleared bytes */
    size_t file_bytes;  /* and its `file_state` as so many, which last through all pages */
    bool seeks;         /* it reads out of order, so a pipe is copied to a temporary file first */
    /* Fills the reader's `found` for its `page`, and calls pxf_reader_admit before allocating by the image's size. The
     * source is at the file's start. The first call, which is for page 0, also sets `page_count` before it admits. */
    pxf_status (*open)(pxf_reader *reader, pxf_error *error);
    /* Called for each row in turn, unless `open` has set `at_once`. */
    pxf_status (*read_row)(pxf_reader *reader, int64_t y, void *row, pxf_error *error);
    /* Called instead if it has. The picture's rows are packed, and its stride is positive. */
    pxf_status (*read_picture)(pxf_reader *reader, const pxf_image *picture, pxf_error *error);
    /* Checks what follows the last row. May be NULL. */
    pxf_status (*finish)(pxf_reader *reader, pxf_error *error);
    /* Releases what the state refers to, however far `open` got. May be NULL. */
    void (*close)(void *state);
    /* The same for the file's state, after the last page. */
    void (*close_file)(void *file_state);
} pxf_decoder;

/* Rows that are encoded apart from the others, so that threads can share a page. */
typedef struct pxf_band {
    int64_t first_row, height;
    int64_t first_column, width; /* 0 and the page's, but for a tile */
    const uint8_t *rows;         /* each is packed */
    int64_t stride;
    const uint8_t *above; /* the row before the first, or NULL at the top */
    pxf_bytes *scratch;   /* the thread's own; arrives empty */
    pxf_bytes coded;      /* arrives empty */
    uint32_t checksum;
    pxf_error failure;
} pxf_band;

static inline const uint8_t *pxf_band_row(const pxf_band *band, int64_t y) {
    return band->rows + y * band->stride;
}

typedef struct pxf_encoder {
    size_t state_bytes; /* the writer's `state` arrives as so many cleared bytes, and lasts through all pages */
    bool seeks;         /* it writes out of order, so a pipe gets the file from a temporary one in the end */
    /* The writer's shape is one that its format holds. May change `band_rows`, and set `encoder_bytes`. */
    pxf_status (*start_page)(pxf_writer *writer, pxf_error *error);
    /* Fills the band's `coded`, whose running out of memory need not be reported. Called by several threads at once. */
    pxf_status (*encode)(const pxf_writer *writer, pxf_band *band, pxf_error *error);
    /* Writes an encoded band, in order. NULL appends it to the file. */
    pxf_status (*put)(pxf_writer *writer, const pxf_band *band, pxf_error *error);
    /* In place of those two where `start_page` has set the writer's `takes_rows`: writes the next rows, which have any
     * mask channels. NULL for a format that has no place for a mask. */
    pxf_status (*take_rows)(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
    /* Writes what follows the page's last row. May be NULL. */
    pxf_status (*finish_page)(pxf_writer *writer, pxf_error *error);
    /* Releases what the state refers to, however far the others got. May be NULL. */
    void (*close)(void *state);
} pxf_encoder;

extern const pxf_decoder pxf_png_decoder, pxf_jpeg_decoder, pxf_tiff_decoder, pxf_webp_decoder, pxf_bmp_decoder,
    pxf_pnm_decoder, pxf_pfm_decoder, pxf_gif_decoder, pxf_heif_decoder;
extern const pxf_encoder pxf_png_encoder, pxf_jpeg_encoder, pxf_tiff_encoder, pxf_webp_encoder, pxf_bmp_encoder,
    pxf_pnm_encoder, pxf_pbm_encoder, pxf_pfm_encoder;

/* These load a codec's library on first use. */
pxf_status pxf_load_libtiff(pxf_error *error);
pxf_status pxf_load_libwebp(pxf_error *error);
pxf_status pxf_load_libgif(pxf_error *error);
pxf_status pxf_load_libheif(pxf_error *error); /* with whichever decoders it has */
pxf_status pxf_load_libheic(pxf_error *error); /* libheif, with a decoder for HEVC */
pxf_status pxf_load_libavif(pxf_error *error); /* libheif, with a decoder for AV1 */

typedef enum pxf_compression {
    PXF_COMPRESSION_DEFAULT,
    PXF_COMPRESSION_NONE,
    PXF_COMPRESSION_DEFLATE,
    PXF_COMPRESSION_LZW,
    PXF_COMPRESSION_PACKBITS,
    PXF_COMPRESSION_ZSTD,
    PXF_COMPRESSION_JPEG,
    PXF_COMPRESSION_GROUP4,
    PXF_COMPRESSION_LOSSLESS,
    PXF_COMPRESSION_LOSSY,
    PXF_COMPRESSION_COUNT
} pxf_compression;

enum {
    /* Alpha is the last channel. */
    PXF_HOLDS_GRAY = 1,
    PXF_HOLDS_GRAY_ALPHA = 2,
    PXF_HOLDS_RGB = 4,
    PXF_HOLDS_RGB_ALPHA = 8,
    PXF_HOLDS_BANDS = 16, /* any number of channels, of which any but the first may be alpha */
    PXF_HOLDS_U8 = 32,
    PXF_HOLDS_U16 = PXF_HOLDS_U8 << PXF_U16,
    PXF_HOLDS_F32 = PXF_HOLDS_U8 << PXF_F32,
    PXF_HOLDS_PAGES = 256,
    PXF_HOLDS_PROFILE = 512,
    PXF_HOLDS_PALETTE = 1024, /* for one channel of u8 without alpha; with PXF_HOLDS_BANDS for any */
    PXF_HOLDS_STORAGE_TYPES = 1 << 15,
    PXF_SIGNATURE_BYTES = 16
};

/* Whether samples of fewer bits are scaled to the type's range, or else have a white of their own. */
static inline bool pxf_is_scaled_type(pxf_type type) {
    return type == PXF_U8 || type == PXF_U16;
}

typedef struct pxf_format {
    const char *name;  /* "jpeg"; NULL for a format that is only recognised */
    const char *title; /* "JPEG" */
    const char *extensions[2];
    /* How its files may start. '?' is any byte, '.' a zero byte, and '_' white space or a PNM comment. */
    const char *signatures[4];
    const pxf_decoder *decoder; /* NULL, like the encoder, for a format that is only recognised or not built */
    const pxf_encoder *encoder;
    unsigned holds; /* 0 for a format that pixfuse does not write */
    int64_t max_side;
    unsigned compressions;                /* a bit for each that may be chosen */
    pxf_status (*load)(pxf_error *error); /* NULL if there is nothing to load */
    const char *library;                  /* that a build needs for it, or NULL */
} pxf_format;

/* These three return NULL where no format fits. `head` is up to PXF_SIGNATURE_BYTES from the start of a file. */
const pxf_format *pxf_format_of_content(const uint8_t *head, size_t length);
const pxf_format *pxf_format_of_extension(const char *extension);
const pxf_format *pxf_format_of_path(const char *path);

/* By its name. The format may be NULL. */
bool pxf_format_is(const pxf_format *format, const char *name);

/* For messages. */
#define PXF_FORMATS_READ "PNG, JPEG, TIFF, WebP, GIF, HEIC, AVIF, BMP, PBM, PGM, PPM and PFM"
#define PXF_FORMATS_WRITTEN "png, jpg, tif, webp, bmp, pgm, ppm, pbm, pnm and pfm"

/* Fails unless this build has the format's codec, and this machine its library. */
pxf_status pxf_format_load(const pxf_format *format, pxf_error *error);
/* Fails, naming the stages to add, unless the format can hold the shape. */
pxf_status pxf_format_check_shape(const pxf_format *format, const pxf_shape *shape, pxf_error *error);

#endif
