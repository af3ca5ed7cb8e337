/* The tags that say where a picture's blocks are. */
#include "io/tiff/encoder.h"

static void list_size(const pxf_tiff_page *page, int32_t level, pxf_tags *tags) {
    pxf_tags_set_long(tags, TIFFTAG_IMAGEWIDTH, page->levels[level].width);
    pxf_tags_set_long(tags, TIFFTAG_IMAGELENGTH, page->levels[level].height);
    if (page->tiled)
        pxf_tags_set_long(tags, TIFFTAG_TILEWIDTH, page->block_width);
    pxf_tags_set_long(tags, page->tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page->block_height);
}

/* The list has `planes` extents for each block. The tags get the first `taken` of those, plane after plane. */
static void list_blocks(const pxf_tiff_page *page, const pxf_bytes *list, size_t planes, size_t taken, uint64_t base,
                        pxf_tag_coding coding, pxf_tags *tags) {
    const pxf_tiff_extent *extents = (const void *)list->data;
    const size_t blocks = list->size / sizeof *extents / planes, word = pxf_tag_offset_size(coding);
    const pxf_tag_type type = coding.wide ? PXF_TAG_LONG8 : PXF_TAG_LONG;
    const pxf_tag *tag =
        pxf_tags_set(tags, page->tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, type, blocks * taken, NULL);
    uint8_t *offsets = tag ? tag->values : NULL;
    tag =
        pxf_tags_set(tags, page->tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, type, blocks * taken, NULL);
    for (size_t i = 0; offsets && tag && i < blocks * taken; i++) {
        const pxf_tiff_extent extent = extents[i % blocks * planes + i / blocks];
        pxf_store_integer(offsets + i * word, base + extent.offset, word, PXF_HOST_IS_BIG_ENDIAN);
        pxf_store_integer((uint8_t *)tag->values + i * word, extent.size, word, PXF_HOST_IS_BIG_ENDIAN);
    }
}

void pxf_tiff_list_samples(const pxf_tiff_page *page, int32_t level, uint64_t base, pxf_tag_coding coding,
                           pxf_tags *tags) {
    if (level)
        pxf_tags_set_long(tags, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
    list_size(page, level, tags);
    list_blocks(page, &page->levels[level].blocks, 1, 1, base, coding, tags);
}

void pxf_tiff_list_mask(const pxf_tiff_page *page, int32_t level, uint64_t base, pxf_tag_coding coding,
                        pxf_tags *tags) {
    const int planes = page->planes_differ ? page->mask_planes : 1;
    pxf_tags_set_long(tags, TIFFTAG_SUBFILETYPE, FILETYPE_MASK | (level ? FILETYPE_REDUCEDIMAGE : 0));
    pxf_tiff_set_shorts(tags, TIFFTAG_BITSPERSAMPLE, planes, 1);
    pxf_tags_set_short(tags, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    pxf_tags_set_short(tags, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
    pxf_tags_set_short(tags, TIFFTAG_SAMPLESPERPIXEL, planes);
    pxf_tags_set_short(tags, TIFFTAG_PLANARCONFIG, planes > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (planes > 1)
        pxf_tiff_set_shorts(tags, TIFFTAG_EXTRASAMPLES, planes - 1, EXTRASAMPLE_UNSPECIFIED);
    list_size(page, level, tags);
    list_blocks(page, &page->levels[level].mask_blocks, (size_t)page->mask_planes, (size_t)planes, base, coding, tags);
}

void pxf_tiff_append_directory(pxf_tags *tags, pxf_tag_coding coding, uint64_t base, bool last, pxf_bytes *out) {
    const size_t link_at = pxf_tags_write(tags, coding, base, out);
    pxf_bytes_append_zeros(out, (base + out->size) % 2);
    if (!last && !out->failed)
        pxf_store_integer(out->data + link_at, base + out->size, pxf_tag_offset_size(coding), coding.big_endian);
}
