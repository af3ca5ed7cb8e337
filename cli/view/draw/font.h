/* Text in a small fixed-width stroke font. It has ASCII; any other character is drawn as a box. */
#ifndef PIXFUSE_CLI_VIEW_FONT_H
#define PIXFUSE_CLI_VIEW_FONT_H

#include "canvas.h"

enum {
    LETTER_WIDTH = 9,
    LINE_HEIGHT = 20
};

/* How many characters the first `bytes` of a UTF-8 text hold, or all of a shorter one. */
int count_letters(const char *text, size_t bytes);
/* How many bytes the first `letters` characters take. */
size_t count_bytes(const char *text, int letters);
int text_width(const char *text);

/* Draws a line from the corner of `area`, and ends it with dots if it is too long. Returns its width. */
int draw_text(const canvas *target, box area, const char *text, colour ink);

/* These break the text into as many lines as that width needs. */
int paragraph_height(const char *text, int width);
void draw_paragraph(const canvas *target, box area, const char *text, colour ink);

#endif
