#include "font.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "glyphs.h"

static bool starts_letter(char byte) {
    return (byte & 0xC0) != 0x80;
}

int count_letters(const char *text, size_t bytes) {
    int letters = 0;
    for (size_t i = 0; i < bytes && text[i]; i++)
        letters += starts_letter(text[i]);
    return letters;
}

size_t count_bytes(const char *text, int letters) {
    size_t bytes = 0;
    while (text[bytes] && (letters -= starts_letter(text[bytes])) >= 0)
        bytes++;
    return bytes;
}

int text_width(const char *text) {
    return count_letters(text, INT_MAX / LETTER_WIDTH) * LETTER_WIDTH;
}

static void draw_letter(const canvas *target, int left, int top, char letter, colour ink) {
    const uint8_t *cover = glyph_cover(letter);
    const box area = box_overlap((box){left, top, LETTER_WIDTH, LINE_HEIGHT}, canvas_box(target));
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++) {
            colour *pixel = &target->pixels[(ptrdiff_t)y * target->width + x];
            *pixel = blend(*pixel, ink, cover[(y - top) * LETTER_WIDTH + x - left]);
        }
}

static int draw_bytes(const canvas *target, int x, int y, const char *text, size_t bytes, colour ink) {
    int width = 0;
    for (size_t i = 0; i < bytes; i++)
        if (starts_letter(text[i])) {
            draw_letter(target, x + width, y, text[i], ink);
            width += LETTER_WIDTH;
        }
    return width;
}

int draw_text(const canvas *target, box area, const char *text, colour ink) {
    const int room = MAX(area.width / LETTER_WIDTH, 0), dots = text[count_bytes(text, room)] ? MIN(room, 3) : 0;
    const int width = draw_bytes(target, area.x, area.y, text, count_bytes(text, room - dots), ink);
    return width + draw_bytes(target, area.x + width, area.y, "...", (size_t)dots, ink);
}

/* The first line ends after a space if it can. */
static size_t line_bytes(const char *text, int width) {
    const size_t bytes = count_bytes(text, MAX(width / LETTER_WIDTH, 1));
    const char *space = text[bytes] ? memrchr(text, ' ', bytes + 1) : NULL;
    return space ? (size_t)(space + 1 - text) : bytes;
}

int paragraph_height(const char *text, int width) {
    int height = LINE_HEIGHT;
    while (*(text += line_bytes(text, width)))
        height += LINE_HEIGHT;
    return height;
}

void draw_paragraph(const canvas *target, box area, const char *text, colour ink) {
    for (; area.height >= 2 * LINE_HEIGHT; area.y += LINE_HEIGHT, area.height -= LINE_HEIGHT) {
        const size_t bytes = line_bytes(text, area.width);
        draw_bytes(target, area.x, area.y, text, bytes, ink);
        text += bytes;
    }
    draw_text(target, area, text, ink);
}
