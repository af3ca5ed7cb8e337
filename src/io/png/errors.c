#include "io/png/errors.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static void on_error(png_structp png, png_const_charp message) {
    pxf_png *codec = png_get_error_ptr(png);
    if (codec->failure.status == PXF_OK)
        pxf_error_set(&codec->failure, PXF_ERROR_FILE, "corrupt PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of what it finds after the last row. Data to spare does no harm, but a wrong Adler-32 does. */
static void on_warning(png_structp png, png_const_charp message) {
    const pxf_png *codec = png_get_error_ptr(png);
    if (codec->among_pixels && !strstr(message, "Too much image data") && !strstr(message, "Extra compressed data"))
        on_error(png, message);
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        ((pxf_png *)png_get_mem_ptr(png))->out_of_memory = true;
    return memory;
}

pxf_status pxf_png_create(pxf_png *codec, pxf_error *error) {
    codec->png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, codec, on_error, on_warning, codec, allocate, NULL);
    codec->info = png_create_info_struct(codec->png);
    if (!codec->info)
        return pxf_fail_memory(error, "libpng");
    /* libpng's own limit is a million pixels a side. */
    png_set_user_limits(codec->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(codec->png, 1);
    return PXF_OK;
}

pxf_status pxf_png_fail(const pxf_png *codec, pxf_error *error) {
    if (codec->out_of_memory)
        return pxf_fail_memory(error, "libpng");
    if (error)
        *error = codec->failure;
    return codec->failure.status;
}
