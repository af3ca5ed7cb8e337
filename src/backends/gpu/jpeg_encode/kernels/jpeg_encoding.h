/* What the JPEG encoder's kernels are told of a picture. The host and the kernels compile this same text. */
#ifndef PXF_BACKENDS_GPU_JPEG_ENCODE_KERNELS_JPEG_ENCODING_H
#define PXF_BACKENDS_GPU_JPEG_ENCODE_KERNELS_JPEG_ENCODING_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>
#endif

enum {
    /* The most that a block's AC codes fill: 63 of 26 bits. */
    PXF_JPEG_AC_WORDS = 52,
    /* A thread's share of a chunk, which is what a work group counts or writes at once. */
    PXF_JPEG_PIECE_WORDS = 4,
    PXF_JPEG_PIECE_BYTES = 4 * PXF_JPEG_PIECE_WORDS,
    /* A code is kept shifted up by so many bits, above its length. */
    PXF_JPEG_LENGTH_BITS = 5
};

typedef struct pxf_jpeg_divisor {
    unsigned rounding, reciprocal; /* half of it, and 2^32 over it, rounded up */
} pxf_jpeg_divisor;

typedef struct pxf_jpeg_coding_tables {
    pxf_jpeg_divisor divisors[64];        /* row by row */
    unsigned dc_codes[16], ac_codes[256]; /* by symbol */
} pxf_jpeg_coding_tables;

typedef struct pxf_jpeg_encoding {
    pxf_jpeg_coding_tables tables[2]; /* for luma and chroma */
    int width, height, mcus_across, mcus;
    int mcu_blocks, blocks;
    /* A band is a restart interval. It has room for so many chunks, which so many work groups share. */
    int band_blocks, band_chunks, band_groups;

    /* Where the arrays are in the work buffer. Their items are words, unless stated. */
    pxf_index band_bytes_at;  /* of each band, with stuffing */
    pxf_index band_starts_at; /* in the scan, as pxf_index */
    pxf_index stuffing_at;    /* how many bytes of each chunk are 0xFF */
    pxf_index summaries_at;   /* of each block: the length of its AC codes, above 16 bits of its DC coefficient */
    pxf_index dc_codes_at;
    pxf_index ends_at;     /* of each block's bits in its band */
    pxf_index ac_codes_at; /* the first word of every block, then the second, and so on */
} pxf_jpeg_encoding;

#ifdef PXF_KERNEL
#define ENCODING ((GLOBAL const pxf_jpeg_encoding *)constants)
#define WORDS(array) ((GLOBAL u32 *)(work + ENCODING->array##_at))

/* 0 for 0. */
PXF_INLINE int bit_length(u32 word) {
#ifdef __CUDACC__
    return 32 - __clz((int)word);
#else
    return 32 - (int)clz(word);
#endif
}

PXF_INLINE int code_length(u32 code) {
    return (int)(code & ((1 << PXF_JPEG_LENGTH_BITS) - 1));
}

/* The code for a value's size, from those that start at `codes`, followed by the value's own bits. */
PXF_INLINE u32 code_of_value(GLOBAL const u32 *codes, int value) {
    const int size = bit_length((u32)max(value, -value));
    const u32 code = codes[size], bits = (u32)(value - (value < 0)) & ((1U << size) - 1);
    return (code >> PXF_JPEG_LENGTH_BITS << size | bits) << PXF_JPEG_LENGTH_BITS | (u32)(code_length(code) + size);
}
#endif

#endif
