/* An EXIF block or a TIFF directory: read, corrected for a turn and a scaling, written, and read again. */
#include "fuzz.h"
#include "io/metadata/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pxf_shape shape = pxf_shape_of(9, 7, 3, PXF_U8);
    const pxf_changes changes = {.keeps = PXF_KEEPS_PLACES | PXF_KEEPS_ZERO, .map = {0, 2, 1, -3, 0, 30}};
    pxf_metadata found = {.orientation = 1}, kept, again = {.orientation = 1};
    pxf_exif_read(data, size, &found);
    require(found.orientation >= 1 && found.orientation <= 8);
    pxf_metadata_derive(&found, &changes, &shape, size % 4, &kept);
    pxf_bytes block = {0};
    pxf_exif_write(&kept, 1000, &block);
    require(block.size <= 1000);
    if (block.size)
        pxf_exif_read(block.data, block.size, &again);
    require(again.orientation == 1);
    for (size_t i = 0; i < again.tags.count; i++) {
        const pxf_tag *read = &again.tags.list[i], *written = pxf_tags_find(&kept.tags, read->name);
        require(written && written->type == read->type && written->count == read->count);
        require(memcmp(written->values, read->values, read->count * pxf_tag_type_size(read->type)) == 0);
    }
    pxf_bytes_free(&block);
    pxf_metadata_free(&found);
    pxf_metadata_free(&kept);
    pxf_metadata_free(&again);
    return 0;
}
