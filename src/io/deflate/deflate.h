/* Compressing pieces of a deflate stream (RFC 1951) apart from each other. */
#ifndef PXF_IO_DEFLATE_H
#define PXF_IO_DEFLATE_H

#include "io/stream/bytes.h"

enum {
    /* A level beside zlib's 0 to 9, for filtered pictures: several times as fast as its level 1, and smaller.
     * libdeflate cannot stand in for it, as it ends the stream with every piece. */
    PXF_DEFLATE_FAST = -1,
    PXF_MAX_DEFLATE_RATIO = 1032
};

/* What goes before a deflate stream to make it a zlib stream, which ends with the data's Adler-32. */
#define PXF_ZLIB_HEADER "\x78\x01"

/* Appends a piece that ends at a whole byte, and ends the stream if it is the `last`. `size` is at least 1. */
void pxf_deflate(const uint8_t *data, size_t size, int level, bool last, pxf_bytes *out);
/* Appends a whole zlib stream. */
void pxf_deflate_zlib(const uint8_t *data, size_t size, int level, pxf_bytes *out);
uint32_t pxf_adler32(const uint8_t *data, size_t size);

/* Between the fast level's two halves: so many literal bytes, and then a repeat of earlier ones. */
typedef struct pxf_sequence {
    uint32_t literals;
    uint16_t length, distance; /* the length is 0 in a block's last */
} pxf_sequence;

typedef struct pxf_bit_output {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
} pxf_bit_output;

/* The most bytes that a block of `size` bytes writes to. */
static inline size_t pxf_deflate_block_bound(size_t size) {
    return 2 * size + 1024;
}

/* Writes a block with codes of its own. */
void pxf_deflate_block(const uint8_t *data, const pxf_sequence *sequences, pxf_bit_output *output);
/* Writes an empty stored block, which ends at a whole byte. */
void pxf_deflate_align(bool last, pxf_bit_output *output);

#endif
