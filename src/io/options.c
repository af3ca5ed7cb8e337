#include "io/options.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/error.h"

pxf_file_options pxf_file_options_or_defaults(const pxf_file_options *options) {
    return options ? *options : (pxf_file_options){.max_pixels = INT64_C(1) << 33, .quality = 90};
}

static pxf_status check_given(const void *options, pxf_error *error) {
    return options ? PXF_OK : pxf_fail(error, PXF_ERROR_ARGUMENT, "the file options are NULL");
}

pxf_status pxf_file_options_create(pxf_file_options **options, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    *options = malloc(sizeof **options);
    if (!*options)
        return pxf_fail_memory(error, "the file options");
    **options = pxf_file_options_or_defaults(NULL);
    return PXF_OK;
}

void pxf_file_options_destroy(pxf_file_options *options) {
    free(options);
}

pxf_status pxf_file_options_set_max_pixels(pxf_file_options *options, int64_t pixels, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    if (pixels < 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the pixel limit must be at least 1, not %" PRId64, pixels);
    options->max_pixels = pixels;
    return PXF_OK;
}

pxf_status pxf_file_options_set_format(pxf_file_options *options, const char *format, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    const pxf_format *found = format ? pxf_format_of_extension(format) : NULL;
    if (!found || !found->encoder)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "cannot write the format '%s'; there are " PXF_FORMATS_WRITTEN,
                        format ? format : "");
    options->format = found;
    return PXF_OK;
}

pxf_status pxf_file_options_set_quality(pxf_file_options *options, int32_t quality, pxf_error *error) {
    PXF_TRY(check_given(options, error));
    if (quality < 1 || quality > 100)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the quality goes from 1 to 100, not %d", quality);
    options->quality = quality;
    return PXF_OK;
}
