/* An image laid out in a block of bytes, with guard bytes wherever it has no sample. */
#ifndef TESTS_ENGINE_BUFFER_H
#define TESTS_ENGINE_BUFFER_H

#include <pixfuse/image.h>

#include "support/random.h"

typedef enum layout {
    /* Rows of gapless, interleaved pixels. */
    LAYOUT_GAPLESS, /* with no slack at either end, so that a sanitizer sees any access outside */
    LAYOUT_ALIGNED, /* every row starts at a multiple of 16 bytes */
    LAYOUT_RAGGED,  /* any offset and padding */
    LAYOUT_FLIPPED, /* rows and images run backwards; no slack */
    LAYOUT_PACKED_COUNT,

    LAYOUT_PLANAR = LAYOUT_PACKED_COUNT,
    LAYOUT_SPACED,   /* gaps between the pixels */
    LAYOUT_SHUFFLED, /* the axes in any order and direction, with any gaps */
    LAYOUT_COUNT
} layout;

typedef struct buffer {
    pxf_image view; /* its data is the start of the block, to be released with free() */
    size_t size;
} buffer;

enum {
    GUARD_BYTE = 0xA5
};

/* Lays out a copy of a gapless image. */
buffer buffer_create(const pxf_image *image, layout kind, rng *random);
/* Makes one stride 0, which only an input may have. */
void buffer_broadcast(buffer *input, rng *random);
/* Copies the samples to a gapless image. */
void buffer_read(const buffer *from, const pxf_image *image);
/* And back. */
void buffer_write(const buffer *to, const pxf_image *image);

void buffer_print(const char *role, const buffer *b);
/* Says where `block`, laid out like `expected`, first differs from it. */
void buffer_print_difference(const buffer *expected, const void *block);

#endif
