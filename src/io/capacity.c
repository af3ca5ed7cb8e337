/* What a format holds, and the stages that make an image fit it. */
#include <stdio.h>

#include "core/error.h"
#include "core/image.h"
#include "io/format.h"

typedef struct stage_text {
    char chars[16 + 3 * PXF_MAX_CHANNELS];
} stage_text;

static const char *alpha_to_the_end(const pxf_shape *shape, stage_text *text) {
    int length = snprintf(text->chars, sizeof text->chars, "channel");
    for (int c = 0; c < shape->channels; c++)
        length += snprintf(text->chars + length, sizeof text->chars - (size_t)length, " %d",
                           c == shape->channels - 1 ? shape->alpha : c + (c >= shape->alpha));
    return text->chars;
}

/* The stage that would put the channels right, or NULL if they are. */
static const char *channel_remedy(unsigned holds, const pxf_shape *shape, stage_text *text) {
    const int colours = shape->channels - shape->has_alpha;
    if (holds & PXF_HOLDS_BANDS)
        return shape->has_alpha && shape->alpha == 0 && colours ? alpha_to_the_end(shape, text) : NULL;
    if (colours != 1 && colours != 3) {
        if (holds & PXF_HOLDS_RGB && colours > 3)
            return "channel 0 1 2";
        return holds & PXF_HOLDS_GRAY ? "channel 0" : "channel 0 | rgb";
    }
    if (colours == 3 && !(holds & PXF_HOLDS_RGB))
        return shape->has_alpha ? "flatten | gray" : "gray";
    if (colours == 1 && !(holds & (shape->has_alpha ? PXF_HOLDS_GRAY_ALPHA : PXF_HOLDS_GRAY))) {
        if (!shape->has_alpha || holds & PXF_HOLDS_RGB_ALPHA)
            return "rgb";
        return holds & PXF_HOLDS_GRAY ? "flatten" : "flatten | rgb";
    }
    if (shape->has_alpha && !(holds & PXF_HOLDS_RGB_ALPHA))
        return "flatten";
    return shape->has_alpha && shape->alpha != colours ? alpha_to_the_end(shape, text) : NULL;
}

static const char *type_remedy(unsigned holds, pxf_type type) {
    if (holds & (pxf_is_storage_type(type) ? PXF_HOLDS_STORAGE_TYPES : PXF_HOLDS_U8 << type))
        return NULL;
    if (!pxf_type_has_white(type))
        return holds & PXF_HOLDS_F32 ? "cast f32" : holds & PXF_HOLDS_U16 ? "cast u16" : "cast u8";
    return holds & PXF_HOLDS_F32 ? "convert f32" : holds & PXF_HOLDS_U16 ? "convert u16" : "convert u8";
}

pxf_status pxf_format_check_shape(const pxf_format *format, const pxf_shape *shape, pxf_error *error) {
    const pxf_shape_text described = pxf_shape_describe(shape);
    if (shape->width > format->max_side || shape->height > format->max_side)
        return pxf_fail(error, PXF_ERROR_FILE, "%s holds at most %d pixels a side, and the image is %s; write a PNG",
                        format->title, (int)format->max_side, described.chars);
    stage_text text;
    const char *channels = channel_remedy(format->holds, shape, &text), *type = type_remedy(format->holds, shape->type);
    if (!channels && !type)
        return PXF_OK;
    if (type && !pxf_type_has_white(shape->type))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s cannot hold an image of %s; write a TIFF, or end the pipeline with '%s%s%s', which keeps "
                        "the values that fit%s",
                        format->title, described.chars, channels ? channels : "", channels ? " | " : "", type,
                        format->holds & PXF_HOLDS_U8 ? ". For a picture of them, end with 'stretch | convert u8'" : "");
    /* Floats from a transform are in the image's own levels, which `convert` would turn white. */
    const char *caveat =
        ", or write a TIFF. convert takes 1 as white, so other ranges need levels or stretch first, and "
        "cast keeps values, as is right after ifft; to see an fft, use spectrum";
    return pxf_fail(error, PXF_ERROR_FILE, "%s cannot hold an image of %s; end the pipeline with '%s%s%s'%s%s",
                    format->title, described.chars, channels ? channels : "", channels && type ? " | " : "",
                    type ? type : "", type && format->holds & PXF_HOLDS_U16 ? " (or 'convert u8')" : "",
                    type && pxf_is_float_type(shape->type) ? caveat : "");
}
