/* Recognising a file that pixfuse wrote, which may be tiny for its pixels and still be no decompression bomb: its
 * strips are small, and no two share their bytes. */
#include "io/tiff/layout.h"
#include "io/tiff/strips.h"

static bool places_strips(int32_t name) {
    return name == TIFFTAG_IMAGEWIDTH || name == TIFFTAG_STRIPOFFSETS || name == TIFFTAG_ROWSPERSTRIP ||
           name == TIFFTAG_STRIPBYTECOUNTS || name == TIFFTAG_IMAGELENGTH;
}

/* Whether the page's strips follow each other from `*place`, which moves past them. */
static bool strips_follow(const pxf_tags *tags, pxf_tag_type type, uint64_t *place) {
    const pxf_tag *offsets = pxf_tags_find(tags, TIFFTAG_STRIPOFFSETS);
    const pxf_tag *sizes = pxf_tags_find(tags, TIFFTAG_STRIPBYTECOUNTS);
    const double rows = pxf_tags_number(tags, TIFFTAG_ROWSPERSTRIP, 0);
    if (!offsets || !sizes || offsets->type != type || sizes->type != type || offsets->count != sizes->count ||
        rows * (double)offsets->count < pxf_tags_number(tags, TIFFTAG_IMAGELENGTH, 0) ||
        (rows > PXF_JPEG_UNIT_ROWS && rows * pxf_tags_number(tags, TIFFTAG_IMAGEWIDTH, 0) > PXF_FAX_STRIP_PIXELS))
        return false;
    for (size_t i = 0; i < offsets->count; i++) {
        if (pxf_tag_integer(offsets, i) != *place || !pxf_tag_integer(sizes, i) ||
            pxf_tag_integer(sizes, i) > UINT64_MAX / 2 - *place)
            return false;
        *place += pxf_tag_integer(sizes, i);
    }
    return true;
}

pxf_status pxf_tiff_recognise_own(const pxf_tag_file *file, int64_t pages, bool *own, pxf_error *error) {
    uint64_t directory = file->first_directory, place = PXF_TIFF_HEADER_ROOM;
    *own = true;
    for (int64_t i = 0; *own && i < pages; i++) {
        pxf_tags tags = {0};
        *own = directory && pxf_tags_read(file, directory, places_strips, &tags, &directory) &&
               strips_follow(&tags, file->coding.wide ? PXF_TAG_LONG8 : PXF_TAG_LONG, &place);
        const bool failed = tags.failed;
        pxf_tags_free(&tags);
        if (failed)
            return pxf_fail_memory(error, "the list of strips");
    }
    *own &= !directory && place + place % 2 == file->first_directory;
    return PXF_OK;
}
