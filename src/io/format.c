#include "io/format.h"

#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/image.h"

enum {
    GRAY = PXF_HOLDS_GRAY,
    RGB = PXF_HOLDS_RGB,
    ALPHA = PXF_HOLDS_ALPHA,
    U16 = PXF_HOLDS_U16,
    ANY_SIZE = PXF_MAX_SIDE
};

static const pxf_format formats[] = {
    {"png", "PNG", {"png"}, {"\x89PNG"}, &pxf_png_decoder, &pxf_png_encoder, GRAY | RGB | ALPHA | U16, ANY_SIZE},
    {"jpeg", "JPEG", {"jpg", "jpeg"}, {"\xFF\xD8\xFF"}, &pxf_jpeg_decoder, &pxf_jpeg_encoder, GRAY | RGB, 65500},
    {"pbm", "PBM", {"pbm"}, {"P1_", "P4_"}, &pxf_pnm_decoder, &pxf_pbm_encoder, GRAY, ANY_SIZE},
    {"pgm", "PGM", {"pgm"}, {"P2_", "P5_"}, &pxf_pnm_decoder, &pxf_pnm_encoder, GRAY | U16, ANY_SIZE},
    {"ppm", "PPM", {"ppm"}, {"P3_", "P6_"}, &pxf_pnm_decoder, &pxf_pnm_encoder, RGB | U16, ANY_SIZE},
    {"pnm", "PNM", {"pnm"}, {NULL}, &pxf_pnm_decoder, &pxf_pnm_encoder, GRAY | RGB | U16, ANY_SIZE},
    {.title = "TIFF", .extensions = {"tif", "tiff"}, .signatures = {"II*.", "MM.*", "II+.", "MM.+"}},
    {.title = "WebP", .extensions = {"webp"}, .signatures = {"RIFF????WEBP"}},
    {.title = "BMP", .extensions = {"bmp"}, .signatures = {"BM?????????????."}},
    {.title = "GIF", .extensions = {"gif"}, .signatures = {"GIF87a", "GIF89a"}},
    {.title = "PAM", .extensions = {"pam"}, .signatures = {"P7_"}},
    {.title = "PFM", .extensions = {"pfm"}, .signatures = {"PF_", "Pf_"}},
    {.title = "AVIF", .extensions = {"avif"}, .signatures = {"????ftypavif"}},
    {.title = "HEIF", .extensions = {"heic", "heif"}, .signatures = {"????ftyphei", "????ftypmif1"}},
    {.title = "JPEG XL", .extensions = {"jxl"}, .signatures = {"\xFF\x0A", "...\x0CJXL "}},
};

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

/* The stage that would put the channels right, or NULL if they are. */
static const char *channel_remedy(const pxf_format *format, const pxf_shape *shape) {
    static const char *const alpha_last[] = {"channel 1 2 3 0", "channel 0 2 3 1", "channel 0 1 3 2"};
    const int colours = shape->channels - shape->has_alpha;
    if (colours != 1 && colours != 3)
        return format->holds & RGB && (colours > 3 || !(format->holds & GRAY)) ? "channel 0 1 2" : "channel 0";
    if (!(format->holds & (colours == 1 ? GRAY : RGB))) {
        if (shape->has_alpha)
            return colours == 1 ? "flatten | rgb" : "flatten | gray";
        return colours == 1 ? "rgb" : "gray";
    }
    if (shape->has_alpha && !(format->holds & ALPHA))
        return "flatten";
    if (shape->has_alpha && shape->alpha != colours)
        return colours == 1 ? "channel 1 0" : alpha_last[shape->alpha];
    return NULL;
}

static const char *type_remedy(const pxf_format *format, pxf_type type) {
    if (type == PXF_U8 || (type == PXF_U16 && format->holds & U16))
        return NULL;
    return format->holds & U16 ? "convert u16" : "convert u8";
}

pxf_status pxf_format_check_shape(const pxf_format *format, const pxf_shape *shape, pxf_error *error) {
    const pxf_shape_text described = pxf_shape_describe(shape);
    if (shape->batch != 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "a file holds one image, not %s", described.chars);
    if (shape->width > format->max_side || shape->height > format->max_side)
        return pxf_fail(error, PXF_ERROR_FILE, "%s holds at most %d pixels a side, and the image is %s; write a PNG",
                        format->title, (int)format->max_side, described.chars);
    const char *channels = channel_remedy(format, shape), *type = type_remedy(format, shape->type);
    if (!channels && !type)
        return PXF_OK;
    /* Floats from a transform are in the image's own levels, which `convert` would turn white. */
    const char *caveat = ". convert takes 1 as white, and cast keeps values, as is right after ifft; "
                         "to see an fft, use spectrum";
    return pxf_fail(error, PXF_ERROR_FILE, "%s cannot hold an image of %s; end the pipeline with '%s%s%s'%s%s",
                    format->title, described.chars, channels ? channels : "", channels && type ? " | " : "",
                    type ? type : "", type && format->holds & U16 ? " (or 'convert u8')" : "",
                    shape->type == PXF_F32 ? caveat : "");
}
