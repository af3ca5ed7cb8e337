/* Finding GDAL's mask of a page: a directory of the page's size, marked as a mask, among its SubIFDs or among the
 * overviews and masks that follow it. */
#include "core/error.h"
#include "io/tiff/decoder.h"

enum {
    MOST_FOLLOWING = 128
};

static bool tells_kind(int32_t name) {
    return name == TIFFTAG_SUBFILETYPE || name == TIFFTAG_IMAGEWIDTH || name == TIFFTAG_IMAGELENGTH ||
           name == TIFFTAG_SUBIFD;
}

/* Returns the directory's kind, which is 0 for a page and for none, and sets `*mask` if it is the page's. */
static unsigned examine(const pxf_tag_file *file, uint64_t offset, pxf_tags *page, uint64_t *mask, uint64_t *next) {
    pxf_tags tags = {0};
    pxf_tags_read(file, offset, tells_kind, &tags, next);
    const double number = pxf_tags_number(&tags, TIFFTAG_SUBFILETYPE, 0);
    const unsigned kind = number <= UINT32_MAX ? (unsigned)number & (FILETYPE_MASK | FILETYPE_REDUCEDIMAGE) : 0;
    if (kind == FILETYPE_MASK &&
        pxf_tags_number(&tags, TIFFTAG_IMAGEWIDTH, 0) == pxf_tags_number(page, TIFFTAG_IMAGEWIDTH, 0) &&
        pxf_tags_number(&tags, TIFFTAG_IMAGELENGTH, 0) == pxf_tags_number(page, TIFFTAG_IMAGELENGTH, 0))
        *mask = offset;
    page->failed |= tags.failed;
    pxf_tags_free(&tags);
    return kind;
}

pxf_status pxf_tiff_find_mask(const pxf_tag_file *file, uint64_t page, uint64_t *mask, pxf_error *error) {
    pxf_tags tags = {0};
    uint64_t next = 0;
    *mask = 0;
    pxf_tags_read(file, page, tells_kind, &tags, &next);
    const pxf_tag *children = pxf_tags_find(&tags, TIFFTAG_SUBIFD);
    for (size_t i = 0; children && i < children->count && i < MOST_FOLLOWING && !*mask; i++)
        examine(file, pxf_tag_integer(children, i), &tags, mask, NULL);
    for (int i = 0; next && i < MOST_FOLLOWING && !*mask; i++)
        if (!examine(file, next, &tags, mask, &next))
            break;
    const bool failed = tags.failed;
    pxf_tags_free(&tags);
    return failed ? pxf_fail_memory(error, "the TIFF's directory") : PXF_OK;
}
