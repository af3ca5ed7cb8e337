/* Recognising a file that pixfuse wrote, which may be tiny for its pixels and still be no decompression bomb: its
 * strips or tiles are small, and no two share their bytes. */
#include <string.h>

#include "io/tiff/decoder.h"
#include "io/tiff/encoder.h"

static bool places_blocks(int32_t name) {
    return name == TIFFTAG_IMAGEWIDTH || name == TIFFTAG_STRIPOFFSETS || name == TIFFTAG_ROWSPERSTRIP ||
           name == TIFFTAG_STRIPBYTECOUNTS || name == TIFFTAG_IMAGELENGTH ||
           (name >= TIFFTAG_TILEWIDTH && name <= TIFFTAG_TILEBYTECOUNTS);
}

/* Whether so many blocks of a size that pixfuse writes cover the page. */
static bool are_small(const pxf_tags *tags, bool tiled, size_t count) {
    const double width = pxf_tags_number(tags, TIFFTAG_IMAGEWIDTH, 0);
    const double columns = tiled ? pxf_tags_number(tags, TIFFTAG_TILEWIDTH, 0) : width;
    const double rows = pxf_tags_number(tags, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 0);
    return rows * columns * (double)count >= width * pxf_tags_number(tags, TIFFTAG_IMAGELENGTH, 0) &&
           ((!tiled && rows <= PXF_JPEG_UNIT_ROWS) || rows * columns <= PXF_FAX_STRIP_PIXELS);
}

/* Whether the page's blocks follow each other from `*place`, which moves past them. A COG has other bytes between. */
static bool blocks_follow(const pxf_tags *tags, pxf_tag_type type, bool is_cog, uint64_t *place) {
    const bool tiled = pxf_tags_find(tags, TIFFTAG_TILEWIDTH);
    const pxf_tag *offsets = pxf_tags_find(tags, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    const pxf_tag *sizes = pxf_tags_find(tags, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    if (!offsets || !sizes || offsets->type != type || sizes->type != type || offsets->count != sizes->count ||
        !are_small(tags, tiled, offsets->count))
        return false;
    for (size_t i = 0; i < offsets->count; i++) {
        const uint64_t offset = pxf_tag_integer(offsets, i), size = pxf_tag_integer(sizes, i);
        if ((is_cog ? offset < *place : offset != *place) || !size || (offset | size) > UINT64_MAX / 2)
            return false;
        *place = offset + size;
    }
    return true;
}

static bool is_own_cog(const pxf_tag_file *file) {
    char head[PXF_COG_HEAD_BYTES];
    return file->first_directory > PXF_TIFF_HEADER_ROOM && file->first_directory <= sizeof head &&
           pxf_source_read_at(file->source, 0, head, (size_t)file->first_directory) &&
           memmem(head, (size_t)file->first_directory, PXF_COG_MARK, strlen(PXF_COG_MARK));
}

pxf_status pxf_tiff_recognise_own(const pxf_tag_file *file, int64_t pages, bool *own, pxf_error *error) {
    uint64_t directory = file->first_directory, place = PXF_TIFF_HEADER_ROOM;
    const bool is_cog = is_own_cog(file);
    *own = true;
    for (int64_t i = 0; *own && i < pages; i++) {
        pxf_tags tags = {0};
        *own = directory && pxf_tags_read(file, directory, places_blocks, &tags, &directory) &&
               blocks_follow(&tags, file->coding.wide ? PXF_TAG_LONG8 : PXF_TAG_LONG, is_cog, &place);
        const bool failed = tags.failed;
        pxf_tags_free(&tags);
        if (failed)
            return pxf_fail_memory(error, "the list of strips");
    }
    if (!*own || is_cog || (!directory && place + place % 2 == file->first_directory))
        return PXF_OK;
    /* Only masks come between the blocks and the directories. */
    uint64_t mask;
    PXF_TRY(pxf_tiff_find_mask(file, file->first_directory, &mask, error));
    *own = mask && place < file->first_directory;
    return PXF_OK;
}
