/* The order of a Cloud Optimized GeoTIFF, as GDAL lays it out: a text that says so, all directories, and then the tiles
 * from the smallest overview to the full picture, each followed by its mask. */
#include <stdio.h>
#include <string.h>

#include "io/tiff/encoder.h"

/* GDAL overwrites "NO" and the two bytes after it if it changes the file. */
static void append_text(const pxf_tiff_page *page, pxf_bytes *out) {
    char lines[PXF_COG_HEAD_BYTES], size[PXF_COG_HEAD_BYTES];
    const int length = snprintf(lines, sizeof lines,
                                "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
                                "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n %s" PXF_COG_MARK,
                                page->mask_planes && !page->planes_differ ? "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" : "");
    pxf_bytes_append(out, size,
                     (size_t)snprintf(size, sizeof size, "GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n", length));
    pxf_bytes_append(out, lines, (size_t)length);
    pxf_bytes_append_zeros(out, out->size % 2);
}

/* Where the level's first byte is, if all blocks begin at `start`. */
static uint64_t base_of(const pxf_tiff_page *page, int32_t level, uint64_t start) {
    for (int32_t smaller = level + 1; smaller < page->level_count; smaller++)
        start += page->levels[smaller].bytes;
    return start;
}

static void append_level(const pxf_writer *writer, int32_t level, uint64_t start, pxf_tag_coding coding,
                         pxf_bytes *out) {
    const pxf_tiff_encoding *tiff = writer->state;
    pxf_tiff_page *page = tiff->pages;
    const uint64_t base = base_of(page, level, start);
    const bool last = level + 1 == page->level_count;
    pxf_tags overview = {0}, mask = {0}, *tags = level ? &overview : &page->tags;
    if (level)
        pxf_tiff_tag_samples(writer, &tiff->coding, tags);
    pxf_tiff_list_samples(page, level, base, coding, tags);
    pxf_tiff_append_directory(tags, coding, 0, last && !page->mask_planes, out);
    if (page->mask_planes) {
        pxf_tiff_list_mask(page, level, base, coding, &mask);
        pxf_tiff_append_directory(&mask, coding, 0, last, out);
    }
    pxf_tags_free(&overview);
    pxf_tags_free(&mask);
}

/* All that comes before the blocks. Its size does not depend on `start`. */
static void make_head(const pxf_writer *writer, uint64_t start, pxf_tag_coding coding, pxf_bytes *out) {
    const pxf_tiff_page *page = ((const pxf_tiff_encoding *)writer->state)->pages;
    pxf_bytes text = {0};
    append_text(page, &text);
    out->size = 0;
    pxf_tags_append_header(coding, 2 * pxf_tag_offset_size(coding) + text.size, out);
    pxf_bytes_append(out, text.data, text.size);
    out->failed |= text.failed;
    pxf_bytes_free(&text);
    for (int32_t level = 0; level < page->level_count; level++)
        append_level(writer, level, start, coding, out);
}

pxf_status pxf_tiff_write_cog(pxf_writer *writer, pxf_error *error) {
    pxf_tiff_encoding *tiff = writer->state;
    const pxf_tiff_page *page = tiff->pages;
    pxf_tag_coding coding = {PXF_HOST_IS_BIG_ENDIAN, true};
    pxf_bytes head = {0};
    make_head(writer, 0, coding, &head);
    coding.wide = writer->options.big_tiff || head.size + pxf_spool_size(&tiff->spool) > UINT32_MAX;
    make_head(writer, 0, coding, &head);
    make_head(writer, head.size, coding, &head);
    PXF_TRY(pxf_sink_take(&writer->sink, &head, error));
    for (int32_t level = page->level_count; level--;) {
        const pxf_bytes *spooled = &page->levels[level].spooled;
        const pxf_tiff_extent *parts = (const void *)spooled->data;
        for (size_t i = 0; i < spooled->size / sizeof *parts; i++)
            PXF_TRY(pxf_spool_copy(&tiff->spool, parts[i].offset, parts[i].size, &writer->sink, error));
    }
    return PXF_OK;
}
