/* A file in one of the formats that pixfuse decodes without a library. */
#include "fuzz.h"
#include "io/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size || (data[0] != 'P' && data[0] != 'B'))
        return 0;
    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    options.max_pixels = 1 << 16;
    options.raw = size % 2;
    pxf_reader *reader;
    if (pxf_reader_open(file_of(data, size), &options, &reader, NULL) != PXF_OK)
        return 0;
    const pxf_shape *shape = &pxf_reader_get_info(reader)->shape;
    const pxf_image image = pxf_image_wrap(shape, malloc(pxf_shape_bytes(shape)));
    require(image.data && pxf_reader_read(reader, &image, NULL) != PXF_ERROR_ARGUMENT);
    free(image.data);
    pxf_reader_close(reader);
    return 0;
}
