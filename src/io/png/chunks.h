/* What the chunks of a PNG file say. They are walked here, because libpng knows no frames, reaches the chunks after the
 * pixels only with the last row, and corrects or drops what a file says about its colours. */
#ifndef PXF_IO_PNG_CHUNKS_H
#define PXF_IO_PNG_CHUNKS_H

#include <string.h>

#include "io/animation/animation.h"
#include "io/reader.h"

#define PXF_PNG_SIGNATURE "\x89PNG\r\n\x1A\n"

enum {
    PXF_PNG_SIGNATURE_BYTES = 8,
    PXF_PNG_HEAD_BYTES = 8, /* a chunk's size and name, which its data and its CRC follow */
    PXF_PNG_CRC_BYTES = 4,
    PXF_PNG_SEQUENCE_BYTES = 4, /* before the data of fcTL and fdAT */
    /* Where IHDR has its fields, after the width and the height. */
    PXF_PNG_DEPTH = 8,
    PXF_PNG_KIND = 9,
    PXF_PNG_INTERLACE = 12,
    PXF_PNG_HEADER_BYTES = 13,
    /* The bits of its kind. */
    PXF_PNG_INDEXED = 1,
    PXF_PNG_COLOUR = 2,
    PXF_PNG_ALPHA = 4
};

typedef struct pxf_png_chunk {
    char name[5];
    uint32_t size;
    int64_t at; /* of its data */
} pxf_png_chunk;

typedef struct pxf_png_file {
    uint8_t header[PXF_PNG_HEADER_BYTES];
    pxf_palette palette;
    uint8_t transparency[PXF_PALETTE_COLOURS]; /* tRNS */
    uint32_t transparency_bytes;               /* 0 if it has none that applies */
    pxf_frame still;                           /* the picture in IDAT */
    pxf_animation animation;                   /* it has no frames if that picture is all */
    pxf_bytes metadata_chunks;                 /* a pxf_png_chunk for each */
    pxf_bytes notes; /* whole chunks that only PNG has a place for, such as pCAL, as they are stored */
} pxf_png_file;

static inline uint32_t pxf_png_number(const uint8_t *bytes) {
    return (uint32_t)pxf_load_integer(bytes, 4, true);
}

static inline bool pxf_png_is(const pxf_png_chunk *chunk, const char *name) {
    return memcmp(chunk->name, name, 4) == 0;
}

uint32_t pxf_png_crc(const char *name, const void *data, size_t size);
void pxf_png_append_chunk(pxf_bytes *out, const char *name, const void *data, size_t size, uint32_t crc);
/* From its head, which is at that offset. */
pxf_png_chunk pxf_png_chunk_of(const uint8_t *head, int64_t offset);
/* Fills the cleared `file`. A long pipe is copied to a temporary file for this; a short one stays in memory. */
pxf_status pxf_png_walk(pxf_reader *reader, pxf_png_file *file, pxf_error *error);
/* Reads the data of a chunk that the walk has passed, and says whether it is all there and has the right CRC. */
bool pxf_png_load(pxf_source *source, const pxf_png_chunk *chunk, uint8_t *data);

/* Whether pxf_png_read_metadata has a use for the chunk. */
bool pxf_png_has_metadata(const pxf_png_chunk *chunk, bool after_pixels);
/* Fills the metadata of the reader's page. Damaged chunks are passed over. */
pxf_status pxf_png_read_metadata(pxf_reader *reader, pxf_png_file *file, pxf_error *error);
/* Writes those of the origin's notes that still hold for the writer's picture. */
pxf_status pxf_png_write_notes(pxf_writer *writer, pxf_error *error);

#endif
