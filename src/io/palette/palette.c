#include "io/palette/palette.h"

#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/reader.h"
#include "io/samples.h"

void pxf_palette_reset(pxf_palette *palette, int32_t size) {
    *palette = (pxf_palette){.size = size};
    for (int i = 0; i < PXF_PALETTE_COLOURS; i++)
        palette->colours[i][3] = UINT8_MAX;
}

pxf_status pxf_palette_give(const pxf_palette *palette, pxf_reader *reader, pxf_error *error) {
    uint16_t *wide = pxf_reader_make_palette(reader, palette->size);
    if (!wide)
        return pxf_fail_memory(error, "the palette");
    for (int32_t i = 0; i < palette->size; i++)
        for (int c = 0; c < PXF_PALETTE_ENTRY; c++)
            *wide++ = (uint16_t)pxf_rescale(palette->colours[i][c], UINT8_MAX, UINT16_MAX);
    reader->found.meaning.classes = true;
    return PXF_OK;
}

/* The size that it needs for the row. */
static int32_t size_for(const pxf_palette *palette, const uint8_t *indices, int64_t width) {
    if (palette->size == PXF_PALETTE_COLOURS)
        return palette->size;
    uint8_t highest = 0;
    for (int64_t x = 0; x < width; x++)
        highest = indices[x] > highest ? indices[x] : highest;
    return (int32_t)pxf_max(palette->size, highest + 1);
}

pxf_status pxf_palette_check(const pxf_palette *palette, const uint8_t *indices, int64_t width, pxf_reader *reader,
                             pxf_error *error) {
    const int32_t needed = size_for(palette, indices, width);
    if (needed == palette->size)
        return PXF_OK;
    pxf_error damage;
    pxf_error_set(&damage, PXF_ERROR_FILE, "corrupt %s: the index %d is not in its palette of %d colours",
                  reader->format->title, needed - 1, palette->size);
    return pxf_reader_tolerate(reader, &damage, error);
}

/* From the right, so that no index is overwritten before it is used. */
void pxf_palette_look_up(const pxf_palette *palette, int64_t width, int32_t channels, uint8_t *row) {
    if (channels == 1)
        for (int64_t x = width; x--;)
            row[x] = palette->colours[row[x]][0];
    else if (channels == 2)
        for (int64_t x = width; x--;)
            memcpy(row + 2 * x, (uint8_t[]){row[x], palette->colours[row[x]][3]}, 2);
    else if (channels == 3)
        for (int64_t x = width; x--;)
            memcpy(row + 3 * x, palette->colours[row[x]], 3);
    else
        for (int64_t x = width; x--;)
            memcpy(row + 4 * x, palette->colours[row[x]], 4);
}

void pxf_palette_take(pxf_palette *palette, const pxf_meaning *meaning) {
    pxf_palette_reset(palette, meaning->palette ? (int32_t)pxf_min(meaning->palette_size, PXF_PALETTE_COLOURS) : 0);
    const uint16_t *wide = meaning->palette;
    for (int32_t i = 0; wide && i < palette->size; i++)
        for (int c = 0; c < PXF_PALETTE_ENTRY; c++)
            palette->colours[i][c] = (uint8_t)pxf_rescale(*wide++, UINT16_MAX, UINT8_MAX);
}

void pxf_palette_cover(pxf_palette *palette, const pxf_band *band, int64_t width) {
    for (int64_t y = 0; y < band->height; y++)
        palette->size = size_for(palette, pxf_band_row(band, y), width);
}
