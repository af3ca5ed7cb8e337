/* Following the chain of a TIFF's directories. */
#include "io/tiff/pages.h"

#include <string.h>

#include "io/tiff/layout.h"

enum {
    MAX_DIRECTORIES = 1 << 17
};

static bool tells_kind(int32_t name) {
    return name == PXF_TAG_SUBFILE_TYPE;
}

static pxf_status visit(pxf_reader *reader, const pxf_tag_file *file, pxf_bytes *offsets, uint64_t *directory, pxf_error *error) {
    const uint64_t here = *directory;
    pxf_tags tags = {0};
    const bool found = pxf_tags_read(file, here, tells_kind, &tags, directory);
    const double kind = pxf_tags_number(&tags, PXF_TAG_SUBFILE_TYPE, 0);
    if (kind == 0 || kind == FILETYPE_PAGE)
        pxf_bytes_append(offsets, &here, sizeof here);
    offsets->failed |= tags.failed;
    pxf_tags_free(&tags);
    PXF_TRY(pxf_bytes_check(offsets, "the list of pages", error));
    return found ? PXF_OK : pxf_source_fail(&reader->source, error);
}

static pxf_status list_pages(pxf_reader *reader, const pxf_tag_file *file, pxf_bytes *offsets, pxf_error *error) {
    /* A loop comes back to the directory that was last seen at a power of two. */
    uint64_t directory = file->first_directory, landmark = 0;
    for (int count = 1; directory; count++) {
        if (directory == landmark)
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: its pages go round in a loop");
        if (count > MAX_DIRECTORIES)
            return pxf_fail(error, PXF_ERROR_FILE, "the TIFF has more than %d pages", MAX_DIRECTORIES);
        if (!(count & (count - 1)))
            landmark = directory;
        PXF_TRY(visit(reader, file, offsets, &directory, error));
    }
    if (!file->first_directory)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: it has no page");
    /* A file may be nothing but another's overviews. */
    if (!offsets->size)
        pxf_bytes_append(offsets, &file->first_directory, sizeof file->first_directory);
    reader->page_count = (int64_t)(offsets->size / sizeof(uint64_t));
    return pxf_bytes_check(offsets, "the list of pages", error);
}

pxf_status pxf_tiff_find_page(pxf_reader *reader, const pxf_tag_file *file, pxf_tiff_pages *pages,
                              pxf_tiff_place *place, pxf_error *error) {
    if (!pages->directories.size)
        PXF_TRY(list_pages(reader, file, &pages->directories, error));
    *place = (pxf_tiff_place){0};
    memcpy(&place->directory, pages->directories.data + (size_t)reader->page * sizeof(uint64_t), sizeof(uint64_t));
    return PXF_OK;
}

void pxf_tiff_pages_free(pxf_tiff_pages *pages) {
    pxf_bytes_free(&pages->directories);
}

pxf_status pxf_tiff_list_pages(pxf_reader *reader, const pxf_tag_file *file, pxf_error *error);
pxf_status pxf_tiff_list_pages(pxf_reader *reader, const pxf_tag_file *file, pxf_error *error) {
    return list_pages(reader, file, reader->file_state, error);
}
