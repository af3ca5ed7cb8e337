/* What the host and the kernels of the JPEG decoder agree on. Both compile this text. */
#ifndef PXF_BACKENDS_GPU_JPEG_DECODE_KERNELS_JPEG_DECODE_LAYOUT_H
#define PXF_BACKENDS_GPU_JPEG_DECODE_KERNELS_JPEG_DECODE_LAYOUT_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>
#endif

/* For tuning, with the table of kernels in kernels.c. */
enum {
    /* Of coded data for one thread: a multiple of 32, up to 4096. Less gives more threads, but more rounds. */
    PXF_JPEG_PIECE_BYTES = 128,
    /* A file whose pieces still disagree after so many rounds is left to the CPU. */
    PXF_JPEG_MAX_ROUNDS = 256,
    /* The first of so many parts of a group of pieces repeats the end of the group before. */
    PXF_JPEG_GROUP_PARTS = 16,
    /* How many of its walks a piece remembers. */
    PXF_JPEG_REMEMBERED = 6,
    /* A code is looked up at once if it has at most so many bits, or starts with so many ones. */
    PXF_JPEG_SHORT_BITS = 10,
    PXF_JPEG_LONG_ONES = 6,
    /* The side of the square of pixels that a thread block converts. */
    PXF_JPEG_TILE = 64
};

/* The kernels, in the order in which they run. */
enum {
    PXF_JPEG_UNSTUFF,
    PXF_JPEG_SYNCHRONISE,
    PXF_JPEG_JOIN,
    PXF_JPEG_LOCATE,
    PXF_JPEG_TRANSFORM,
    PXF_JPEG_COLOUR,
    PXF_JPEG_KERNELS
};

enum {
    /* A piece's last code may end in the next piece, so it is unstuffed with so many bytes of that one. */
    PXF_JPEG_OVERLAP_BYTES = 16,
    PXF_JPEG_PIECE_WORDS = (PXF_JPEG_PIECE_BYTES + PXF_JPEG_OVERLAP_BYTES) / 4 + 4,

    /* A component's lookup table has the short AC codes, the long ones, both for DC (2 bits coarser), and then
     * the sequences of short AC codes. */
    PXF_JPEG_SHORT_ENTRIES = (1 << PXF_JPEG_SHORT_BITS) - (1 << (PXF_JPEG_SHORT_BITS - PXF_JPEG_LONG_ONES)),
    PXF_JPEG_LONG_ENTRIES = 1 << (16 - PXF_JPEG_LONG_ONES),
    PXF_JPEG_AC_ENTRIES = PXF_JPEG_SHORT_ENTRIES + PXF_JPEG_LONG_ENTRIES,
    PXF_JPEG_CODE_ENTRIES = PXF_JPEG_AC_ENTRIES + PXF_JPEG_AC_ENTRIES / 4,
    PXF_JPEG_LOOKUP_ENTRIES = (PXF_JPEG_CODE_ENTRIES + PXF_JPEG_SHORT_ENTRIES + 7) / 8 * 8
};

/* A component's tables, as the file gives them. */
typedef struct pxf_jpeg_tables {
    unsigned short quantisation[64];
    unsigned char huffman[2][16 + 256];
} pxf_jpeg_tables;

/* A piece without its stuffed bytes. A marker has become one byte, its second. */
typedef struct pxf_jpeg_piece {
    unsigned words[PXF_JPEG_PIECE_WORDS];                  /* the first bit is the highest */
    unsigned short bits;                                   /* without the overlap */
    unsigned short markers[PXF_JPEG_PIECE_BYTES / 2 + 15]; /* the bit of each, then 0xFFFF */
} __attribute__((aligned(32))) pxf_jpeg_piece;

/* What a piece holds, and after the join kernel what all before it hold. The DC sums start anew at a marker. */
typedef struct pxf_jpeg_tally {
    unsigned blocks, markers;
    unsigned luma, blue, red;
    unsigned short start, end; /* the states in which this piece and the next start */
} __attribute__((aligned(8))) pxf_jpeg_tally;

/* Where a block's AC codes start, and its DC coefficient. */
typedef struct pxf_jpeg_block {
    unsigned piece;
    unsigned bit_and_dc; /* the high and the low half */
} __attribute__((aligned(8))) pxf_jpeg_block;

/* Both ends are included. */
typedef struct pxf_jpeg_box {
    int left, top, right, bottom;
} pxf_jpeg_box;

/* The samples of a component that are needed. Its memory has the whole blocks that they lie in. */
typedef struct pxf_jpeg_plane {
    pxf_index at;
    pxf_jpeg_box box;
    int blocks_across, blocks;
} pxf_jpeg_plane;

/* One file of a batch. Each `_at` is an offset into the decoder's work memory, but for `image_at`. */
typedef struct pxf_jpeg_job {
    unsigned first_group[PXF_JPEG_KERNELS]; /* the first thread block of each launch that works on this file */
    pxf_index status_at, tables_at, coded_at, lookup_at, pieces_at, tallies_at, blocks_at, image_at;
    pxf_jpeg_plane planes[3];
    unsigned pieces, blocks;
    unsigned interval_blocks; /* between restart markers; all, if there are none */
    unsigned flat_bits;       /* the first 32 of a run of MCUs in which nothing changes */
    int components, luma_across, luma_down, mcus_across;
    int smooths_across, smooths_down; /* whether chroma is interpolated, or else repeated */
    int mirrors_columns, mirrors_rows, transposes;
    int tiles_across;
} pxf_jpeg_job;

/* Each kernel has its own flag, so that the ones that it reads do not change while it runs. */
typedef struct pxf_jpeg_status {
    unsigned pieces_unused; /* after the one in which the scan ends */
    unsigned failed[PXF_JPEG_KERNELS];
} pxf_jpeg_status;

#endif
