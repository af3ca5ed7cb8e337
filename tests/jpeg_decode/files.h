/* JPEG files that libjpeg writes to order. */
#ifndef TESTS_JPEG_DECODE_FILES_H
#define TESTS_JPEG_DECODE_FILES_H

#include "support/random.h"
#include "support/unit.h"

typedef enum content {
    SCENE, /* gradients and edges, with some noise */
    NOISE,
    BLANK,
    PAGE /* bands of noise on white */
} content;

typedef enum oddity {
    ORDINARY,
    PROGRESSIVE,
    SEVERAL_SCANS,
    STORED_AS_RGB,
    STORED_AS_CMYK,
    FINER_CHROMA
} oddity;

typedef struct encoding {
    int width, height;
    int across, down; /* luma's sampling factors */
    bool gray;
    int quality; /* below 24, the tables have 16 bits */
    content content;
    bool optimised, own_tables; /* the latter gives Cr other tables than Cb */
    int restart_interval;
    int orientation; /* 0 for no EXIF */
    oddity oddity;
} encoding;

typedef struct jpeg_file {
    uint8_t *bytes; /* from malloc */
    size_t size;
} jpeg_file;

encoding random_encoding(rng *random, int longest_side);
jpeg_file encode(const encoding *how, rng *random);

/* Whether libjpeg decodes it without a warning. */
bool is_clean(const jpeg_file *file);

#endif
