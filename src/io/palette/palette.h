/* The palettes of PNG, GIF and BMP: up to 256 colours of 8 bits. */
#ifndef PXF_IO_PALETTE_PALETTE_H
#define PXF_IO_PALETTE_PALETTE_H

#include "io/format.h"

enum {
    PXF_PALETTE_COLOURS = 256
};

typedef struct pxf_palette {
    uint8_t colours[PXF_PALETTE_COLOURS][4]; /* red, green, blue and alpha; opaque black beyond the size */
    int32_t size;
} pxf_palette;

/* Makes all its colours opaque black. */
void pxf_palette_reset(pxf_palette *palette, int32_t size);
/* Makes it the palette of the reader's page, which is read as indices. */
pxf_status pxf_palette_give(const pxf_palette *palette, pxf_reader *reader, pxf_error *error);
/* Damage, which a tolerant reader passes over, if an index has no colour. */
pxf_status pxf_palette_check(const pxf_palette *palette, const uint8_t *indices, int64_t width, pxf_reader *reader,
                             pxf_error *error);
/* Turns the indices at the start of a row into pixels of so many channels: gray, index and alpha, RGB or RGBA. */
void pxf_palette_look_up(const pxf_palette *palette, int64_t width, int32_t channels, uint8_t *row);

/* That of a meaning, for writing. Its size is 0 if the meaning has none. */
void pxf_palette_take(pxf_palette *palette, const pxf_meaning *meaning);
/* Lengthens it until every index in the band has a colour, since a fill may lie beyond it. */
void pxf_palette_cover(pxf_palette *palette, const pxf_band *band, int64_t width);

#endif
