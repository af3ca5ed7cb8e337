/* Taking the texts of PNG chunks and of comments. */
#include <string.h>
#include <strings.h>

#include "io/metadata/iptc.h"

enum {
    MAX_KEYWORD_BYTES = 79,
    MAX_LANGUAGE_BYTES = 63,
    MAX_TEXTS_BYTES = 8 << 20
};

/* ImageMagick writes a line break, the name, another, the length, a third, and then lines of hexadecimal digits. */
static void decode_profile(const uint8_t *text, size_t length, pxf_bytes *out) {
    static const char digits[] = "0123456789abcdef";
    int breaks = 0, high = -1;
    for (size_t i = 0; i < length; i++) {
        const char *digit = breaks >= 3 && text[i] > ' ' ? strchr(digits, text[i] | 0x20) : NULL;
        breaks += breaks < 3 && text[i] == '\n';
        if (!digit)
            continue;
        if (high >= 0)
            pxf_bytes_append_integer(out, (uint64_t)(high << 4 | (int)(digit - digits)), 1, true);
        high = high < 0 ? (int)(digit - digits) : -1;
    }
}

static void read_profile(const char *type, const uint8_t *text, size_t length, pxf_metadata *metadata) {
    pxf_bytes profile = {0};
    decode_profile(text, length, &profile);
    metadata->texts.failed |= profile.failed;
    if (!profile.size)
        return;
    const size_t start = sizeof PXF_XMP_SIGNATURE;
    if (profile.size > start && memcmp(profile.data, PXF_XMP_SIGNATURE, start) == 0)
        pxf_xmp_read(profile.data + start, profile.size - start, metadata);
    else if (strcasecmp(type, "xmp") == 0)
        pxf_xmp_read(profile.data, profile.size, metadata);
    else if (strcasecmp(type, "exif") == 0 || strcasecmp(type, "APP1") == 0)
        pxf_exif_read(profile.data, profile.size, metadata);
    else if (strcasecmp(type, "iptc") == 0 || strcasecmp(type, "8bim") == 0)
        pxf_photoshop_read(profile.data, profile.size, metadata);
    pxf_bytes_free(&profile);
}

static bool is_printable(const char *text, size_t longest) {
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return !text[length] && length <= longest;
}

void pxf_metadata_read_translation(const char *keyword, const char *language, const uint8_t *text, size_t length,
                                   pxf_metadata *metadata) {
    static const char raw_profile[] = "Raw profile type ";
    if (strcmp(keyword, PXF_XMP_KEYWORD) == 0) {
        pxf_xmp_read(text, length, metadata);
    } else if (strncmp(keyword, raw_profile, strlen(raw_profile)) == 0) {
        read_profile(keyword + strlen(raw_profile), text, length, metadata);
    } else if (*keyword && is_printable(keyword, MAX_KEYWORD_BYTES) && is_printable(language, MAX_LANGUAGE_BYTES) &&
               metadata->texts.size + length <= MAX_TEXTS_BYTES) {
        pxf_texts decoded = {0};
        pxf_texts_add_encoded(&decoded, keyword, text, length, NULL);
        const pxf_named_text item = {.language = language, .text = pxf_texts_find(&decoded, keyword)};
        if (item.text)
            pxf_texts_copy(&metadata->texts, keyword, &item);
        metadata->texts.failed |= decoded.failed;
        pxf_bytes_free(&decoded);
    }
}

void pxf_metadata_read_text(const char *keyword, const uint8_t *text, size_t length, pxf_metadata *metadata) {
    pxf_metadata_read_translation(keyword, "", text, length, metadata);
}
