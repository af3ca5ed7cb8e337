/* A quick look at a JPEG's header, which tells whether a GPU can decode the file and gives it all that it needs. */
#ifndef PXF_IO_JPEG_INSPECT_H
#define PXF_IO_JPEG_INSPECT_H

#include <pixfuse/file.h>

/* The tables of a component. They point into the file. */
typedef struct pxf_jpeg_component {
    const uint8_t *quantisation; /* 64 values in zigzag order */
    bool wide;                   /* each has two bytes, the high one first */
    const uint8_t *huffman[2];   /* for DC and AC: how many codes have 1 to 16 bits, then their symbols */
} pxf_jpeg_component;

static inline size_t pxf_jpeg_symbol_count(const uint8_t *huffman) {
    size_t count = 0;
    for (int i = 0; i < 16; i++)
        count += huffman[i];
    return count;
}

typedef struct pxf_jpeg_header {
    pxf_shape shape;     /* of the upright picture, as the reader gives it: gray or RGB, in u8 */
    int32_t orientation; /* from 1 to 8 */

    int32_t stored_width, stored_height;
    int32_t luma_across, luma_down; /* blocks of luma in an MCU, which has one of each other component */
    int32_t restart_interval;       /* in MCUs, or 0 */
    pxf_jpeg_component components[3];
    const uint8_t *coded; /* from the scan's first byte to the file's last */
    size_t coded_bytes;
} pxf_jpeg_header;

/* True if `bytes` are a JPEG that a GPU can decode, and that a reader with these options (or NULL) would open and give
 * without converting its colours. Anything else is left to the reader, which also says what is wrong with it.
 * The header points into `bytes`. Any thread may call this. */
bool pxf_jpeg_inspect(const void *bytes, size_t size, const pxf_file_options *options, pxf_jpeg_header *header);

/* In the scan, with those that only fill an MCU. */
int64_t pxf_jpeg_block_count(const pxf_jpeg_header *header);

#endif
