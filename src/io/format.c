#include "io/format.h"

#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/image.h"
#include "io/colour/colour.h"
#include "io/xml.h"

#define CODEC(name) &pxf_##name##_decoder, &pxf_##name##_encoder
#define WITH(compression) (1U << PXF_COMPRESSION_##compression)

#ifdef PXF_LIBTIFF
#define TIFF_CODEC CODEC(tiff), .load = pxf_load_libtiff
#else
#define TIFF_CODEC NULL
#endif
#ifdef PXF_LIBWEBP
#define WEBP_CODEC CODEC(webp), .load = pxf_load_libwebp
#else
#define WEBP_CODEC NULL
#endif
#ifdef PXF_LIBGIF
#define GIF_CODEC &pxf_gif_decoder, .load = pxf_load_libgif
#else
#define GIF_CODEC NULL
#endif
#ifdef PXF_LIBHEIF
#define HEIF_CODEC(name) &pxf_heif_decoder, .load = pxf_load_lib##name
#else
#define HEIF_CODEC(name) NULL
#endif

enum {
    GRAY = PXF_HOLDS_GRAY,
    RGB = PXF_HOLDS_RGB,
    RGBA = PXF_HOLDS_RGB | PXF_HOLDS_RGB_ALPHA,
    U8 = PXF_HOLDS_U8,
    U8_U16 = PXF_HOLDS_U8 | PXF_HOLDS_U16,
    F32 = PXF_HOLDS_F32,
    PROFILE = PXF_HOLDS_PROFILE,
    PALETTE = PXF_HOLDS_PALETTE,
    ANY_SIZE = PXF_MAX_SIDE
};

/* clang-format off */
static const pxf_format formats[] = {
    {"png", "PNG", {"png"}, {"\x89PNG"}, CODEC(png),
     .holds = GRAY | PXF_HOLDS_GRAY_ALPHA | RGBA | U8_U16 | PROFILE | PALETTE, ANY_SIZE, WITH(NONE) | WITH(DEFLATE)},
    {"jpeg", "JPEG", {"jpg", "jpeg"}, {"\xFF\xD8\xFF"}, CODEC(jpeg), .holds = GRAY | RGB | U8 | PROFILE, 65500},
    {"tiff", "TIFF", {"tif", "tiff"}, {"II*.", "MM.*", "II+.", "MM.+"}, TIFF_CODEC,
     .holds = PXF_HOLDS_BANDS | U8_U16 | F32 | PXF_HOLDS_STORAGE_TYPES | PXF_HOLDS_PAGES | PROFILE | PALETTE, ANY_SIZE,
     WITH(NONE) | WITH(DEFLATE) | WITH(LZW) | WITH(PACKBITS) | WITH(ZSTD) | WITH(JPEG) | WITH(GROUP4),
     .library = "libtiff"},
    {"webp", "WebP", {"webp"}, {"RIFF????WEBP"}, WEBP_CODEC, .holds = GRAY | PXF_HOLDS_GRAY_ALPHA | RGBA | U8 | PROFILE,
     16383, WITH(LOSSLESS) | WITH(LOSSY), .library = "libwebp"},
    {"bmp", "BMP", {"bmp"}, {"BM?????????????."}, CODEC(bmp), .holds = GRAY | RGBA | U8 | PROFILE | PALETTE, ANY_SIZE},
    {"pbm", "PBM", {"pbm"}, {"P1_", "P4_"}, &pxf_pnm_decoder, &pxf_pbm_encoder, .holds = GRAY | U8, ANY_SIZE},
    {"pgm", "PGM", {"pgm"}, {"P2_", "P5_"}, CODEC(pnm), .holds = GRAY | U8_U16, ANY_SIZE},
    {"ppm", "PPM", {"ppm"}, {"P3_", "P6_"}, CODEC(pnm), .holds = RGB | U8_U16, ANY_SIZE},
    {"pnm", "PNM", {"pnm"}, {NULL}, CODEC(pnm), .holds = GRAY | RGB | U8_U16, ANY_SIZE},
    {"pfm", "PFM", {"pfm"}, {"PF_", "Pf_"}, CODEC(pfm), .holds = GRAY | RGB | F32, ANY_SIZE},
    {"gif", "GIF", {"gif"}, {"GIF87a", "GIF89a"}, GIF_CODEC, .library = "giflib"},
    {"avif", "AVIF", {"avif"}, {"????ftypavif", "????ftypavis"}, HEIF_CODEC(avif), .library = "libheif"},
    {"heic", "HEIC", {"heic", "heif"}, {"????ftyphei", "????ftyphev"}, HEIF_CODEC(heic), .library = "libheif"},
    /* These brands may hold either codec, which the decoder finds out. */
    {"heic", "HEIF", {NULL}, {"????ftypmif1", "????ftypmsf1"}, HEIF_CODEC(heif), .library = "libheif"},
    {.title = "PAM", .extensions = {"pam"}, .signatures = {"P7_"}},
    /* Most camera raw files are TIFFs, which that decoder tells apart. */
    {.title = "camera raw", .signatures = {"????ftypcrx ", "FUJIFILMCCD-RAW", "IIRO", "IIRS"}},
    {.title = "camera raw", .signatures = {"MMOR", "IIU.", "II\x1A...HEAPCCDR", ".MRM"}},
    {.title = "camera raw", .signatures = {"FOVb"}},
    {.title = "JPEG XL", .extensions = {"jxl"}, .signatures = {"\xFF\x0A", "...\x0CJXL "}},
};
/* clang-format on */

static bool byte_matches(char pattern, uint8_t byte) {
    if (pattern == '_')
        return byte == ' ' || byte == '#' || (byte >= '\t' && byte <= '\r');
    return pattern == '?' || byte == (pattern == '.' ? 0 : (uint8_t)pattern);
}

static bool starts_with(const uint8_t *head, size_t length, const char *signature) {
    for (size_t i = 0; signature[i]; i++)
        if (i == length || !byte_matches(signature[i], head[i]))
            return false;
    return true;
}

const pxf_format *pxf_format_of_content(const uint8_t *head, size_t length) {
    for (const pxf_format *format = formats; format < formats + PXF_COUNT(formats); format++)
        for (size_t i = 0; i < PXF_COUNT(format->signatures) && format->signatures[i]; i++)
            if (starts_with(head, length, format->signatures[i]))
                return format;
    return NULL;
}

const pxf_format *pxf_format_of_extension(const char *extension) {
    for (const pxf_format *format = formats; format < formats + PXF_COUNT(formats); format++)
        for (size_t i = 0; i < PXF_COUNT(format->extensions) && format->extensions[i]; i++)
            if (strcasecmp(extension, format->extensions[i]) == 0)
                return format;
    return NULL;
}

const pxf_format *pxf_format_of_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? pxf_format_of_extension(dot + 1) : NULL;
}

bool pxf_format_is(const pxf_format *format, const char *name) {
    return format && strcmp(format->name, name) == 0;
}

pxf_status pxf_format_load(const pxf_format *format, pxf_error *error) {
    if (!format->decoder)
        return pxf_fail(error, PXF_ERROR_FILE, "this pixfuse was built without %s, which %s files need",
                        format->library, format->title);
    return format->load ? format->load(error) : PXF_OK;
}

pxf_status pxf_file_format_check(const char *format, pxf_error *error) {
    if (format && strcasecmp(format, "icc") == 0)
        return pxf_load_lcms(error);
    if (format && strcasecmp(format, "xml") == 0)
        return pxf_load_expat(error);
    const pxf_format *found = format ? pxf_format_of_extension(format) : NULL;
    if (!found || !found->name)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "there is no format '%s'; there are " PXF_FORMATS_READ,
                        format ? format : "");
    return pxf_format_load(found, error);
}
