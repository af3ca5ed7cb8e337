/* Making text from files, and their names, fit to print. It stands alone, since the command includes it too. */
#ifndef PXF_CORE_PRINTABLE_H
#define PXF_CORE_PRINTABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The bytes in the UTF-8 character at `text` and its code, or 0 bytes if it is not a valid one. */
static inline int pxf_decode_character(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = *bytes;
    if (*bytes < 0x80)
        return 1;
    if (*bytes < 0xC0 || *bytes >= 0xF8)
        return 0;
    const int length = 2 + (*bytes >= 0xE0) + (*bytes >= 0xF0);
    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* The C0 and C1 controls, the line and paragraph separators, and what reverses the direction of the text after it. */
static inline bool pxf_is_control(uint32_t code) {
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

typedef struct pxf_printed {
    char chars[sizeof "\\xff"];
    bool is_escape;
} pxf_printed;

/* Takes the next character off `*text`. Of a control character or invalid UTF-8 it takes one byte, and gives \n, \r, \t
 * or the like of \x1b. A backslash stays as it is, so escaping a text twice does no harm. */
static inline pxf_printed pxf_take_printable(const char **text) {
    uint32_t code;
    const int length = pxf_decode_character(*text, &code);
    pxf_printed piece = {.is_escape = !length || pxf_is_control(code)};
    if (!piece.is_escape)
        memcpy(piece.chars, *text, (size_t)length);
    else if (**text == '\n' || **text == '\r' || **text == '\t')
        snprintf(piece.chars, sizeof piece.chars, "\\%c", **text == '\n' ? 'n' : **text == '\r' ? 'r' : 't');
    else
        snprintf(piece.chars, sizeof piece.chars, "\\x%02x", (unsigned char)**text);
    *text += piece.is_escape ? 1 : length;
    return piece;
}

/* Fills `out`, whose `size` is at least 1, with as much of `text` as fits when escaped. Returns the rest. */
static inline const char *pxf_copy_printable(char *out, size_t size, const char *text) {
    size_t used = 0;
    for (const char *rest = text; *rest; text = rest) {
        const pxf_printed piece = pxf_take_printable(&rest);
        const size_t length = strlen(piece.chars);
        if (used + length >= size)
            break;
        memcpy(out + used, piece.chars, length);
        used += length;
    }
    out[used] = '\0';
    return text;
}

#endif
