/* The GPU decoder's look at a JPEG's header. The reader must open what it accepts, and find the same picture. */
#include "fuzz.h"
#include "io/jpeg/inspect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pxf_jpeg_header header;
    if (!pxf_jpeg_inspect(data, size, NULL, &header))
        return 0;
    require(header.coded + header.coded_bytes == data + size);
    for (int c = 0; c < header.shape.channels; c++) {
        const pxf_jpeg_component *component = &header.components[c];
        require(component->quantisation + (component->wide ? 128 : 64) <= header.coded);
        for (int i = 0; i < 2; i++)
            require(component->huffman[i] + 16 + pxf_jpeg_symbol_count(component->huffman[i]) <= header.coded);
    }
    pxf_reader *reader;
    require(pxf_reader_open_memory(data, size, NULL, &reader, NULL) == PXF_OK);
    const pxf_file_info *info = pxf_reader_get_info(reader);
    require(info->shape.width == header.shape.width && info->shape.height == header.shape.height);
    require(info->shape.channels == header.shape.channels && info->orientation == header.orientation);
    pxf_reader_close(reader);
    return 0;
}
