/* An image file: described, read and written again with its metadata, page by page. */
#include <math.h>

#include "core/error.h"
#include "core/meaning.h"
#include "fuzz.h"
#include "io/options.h"

enum {
    MAX_PAGES = 4
};

static void check_property(void *context, const pxf_file_property *property) {
    (void)context;
    for (int64_t i = 0; i < property->count; i++)
        require(property->kind == PXF_PROPERTY_TEXT ? property->texts[i] != NULL : isfinite(property->numbers[i]));
}

/* What pixfuse writes, it must open. */
static void write_again(const pxf_reader *reader, const pxf_image *image, const char *format) {
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    require(pxf_file_options_set_format(&options, format, NULL) == PXF_OK);
    void *bytes;
    size_t size;
    if (pxf_file_encode(image, NULL, reader, &options, &bytes, &size, NULL) != PXF_OK)
        return;
    pxf_reader *again;
    require(pxf_reader_open_memory(bytes, size, NULL, &again, NULL) == PXF_OK);
    pxf_reader_close(again);
    free(bytes);
}

static void read_page(pxf_reader *reader, const char *format) {
    pxf_reader_describe(reader, check_property, NULL, NULL);
    const pxf_file_info *info = pxf_reader_get_info(reader);
    require(pxf_meaning_check(info->meaning, &info->shape, NULL) == PXF_OK);
    const pxf_image image = pxf_image_wrap(&info->shape, malloc(pxf_shape_bytes(&info->shape)));
    require(image.data);
    const pxf_status status = pxf_reader_read(reader, &image, NULL);
    require(status != PXF_ERROR_ARGUMENT);
    if (status == PXF_OK)
        write_again(reader, &image, format);
    free(image.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"tiff", "png", "jpeg"};
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    require(pxf_file_options_set_max_pixels(&options, 1 << 14, NULL) == PXF_OK);
    options.raw = size & 1;
    options.tolerant = size & 2;
    pxf_reader *reader;
    if (pxf_reader_open_memory(data, size, &options, &reader, NULL) != PXF_OK)
        return 0;
    for (int64_t page = 0; page < MAX_PAGES && pxf_reader_start_page(reader, page, NULL) == PXF_OK; page++)
        read_page(reader, formats[size / 4 % PXF_COUNT(formats)]);
    pxf_reader_close(reader);
    return 0;
}
