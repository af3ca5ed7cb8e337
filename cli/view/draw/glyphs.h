/* The shapes of the font's characters. */
#ifndef PIXFUSE_CLI_VIEW_GLYPHS_H
#define PIXFUSE_CLI_VIEW_GLYPHS_H

#include "font.h"

/* How much of each pixel the character covers, row by row: LETTER_WIDTH * LINE_HEIGHT values from 0 to 255. */
const uint8_t *glyph_cover(char character);

#endif
