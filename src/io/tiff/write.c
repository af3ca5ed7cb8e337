/* Writing TIFF: the strips or tiles of all pages, those of their masks, and then the directories. By then the size is
 * known, so BigTIFF is chosen only where it is needed. A COG has another order. */
#include <stdlib.h>

#include "core/memory.h"
#include "io/tiff/encoder.h"

enum {
    DIRECTORY_ROOM = 1024, /* a page's links and counts, besides its tags */
    USUAL_DIRECTORY = 4096 /* what a page has beyond this is not expected of the others */
};

static void tag_page(pxf_writer *writer, const pxf_strip_coding *coding) {
    pxf_metadata *metadata = &writer->metadata;
    pxf_tags *tags = &metadata->tags;
    /* A maker note must stay at its old offset, and the strips are there. */
    pxf_tags_remove(tags, PXF_TAG_MAKER_NOTE);
    pxf_metadata_tag_resolution(metadata);
    if (metadata->colour.icc.size)
        pxf_tags_set(tags, PXF_TAG_ICC, PXF_TAG_OPAQUE, metadata->colour.icc.size, metadata->colour.icc.data);
    if (writer->pages > 1)
        pxf_tags_set_long(tags, PXF_TAG_SUBFILE_TYPE, FILETYPE_PAGE);
    pxf_tiff_tag_samples(writer, coding, tags);
}

/* An upper bound on the bytes that the tags take in a file. */
static size_t bytes_of(const pxf_tags *tags) {
    size_t bytes = 0;
    for (size_t i = 0; i < tags->count; i++)
        bytes += sizeof(pxf_tag) + pxf_tag_bytes(&tags->list[i]);
    return bytes;
}

static pxf_status start_tiff_page(pxf_writer *writer, pxf_error *error) {
    pxf_tiff_encoding *tiff = writer->state;
    if (writer->options.cog && writer->pages > 1)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "a COG holds one page, and the input has %lld; give --tiled, pick one with --pages, or split "
                        "them with {page} in the output's name",
                        (long long)writer->pages);
    if (!writer->page) {
        tiff->pages = calloc((size_t)writer->pages, sizeof *tiff->pages);
        if (!tiff->pages)
            return pxf_fail_memory(error, "the list of pages");
        tiff->page_count = writer->pages;
        tiff->spool.beside = writer->sink.target;
        PXF_TRY(pxf_sink_write(&writer->sink, (uint8_t[PXF_TIFF_HEADER_ROOM]){0},
                               writer->options.cog ? 0 : PXF_TIFF_HEADER_ROOM, error));
    }
    PXF_TRY(pxf_tiff_choose_coding(writer, &tiff->coding, error));
    tag_page(writer, &tiff->coding);
    PXF_TRY(pxf_metadata_tag_packets(&writer->metadata, error));
    pxf_tags *tags = &tiff->pages[writer->page].tags;
    *tags = writer->metadata.tags;
    writer->metadata.tags = (pxf_tags){0};
    size_t row_bytes, blocks;
    PXF_TRY(pxf_tiff_plan_blocks(writer, &row_bytes, &blocks, error));
    const size_t own_bytes =
        (size_t)(writer->mask.planes ? 2 : 1) * DIRECTORY_ROOM + 2 * sizeof(uint64_t) * blocks + bytes_of(tags);
    tiff->directory_bytes += own_bytes;
    /* The pages to come count already, so that a limit that is too low for them all shows at the first. */
    const int64_t to_come = (writer->pages - 1 - writer->page) * pxf_min((int64_t)own_bytes, USUAL_DIRECTORY);
    writer->encoder_bytes = 2 * (tiff->directory_bytes + (size_t)to_come) + row_bytes;
    return PXF_OK;
}

static pxf_status encode_tiff(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    return pxf_tiff_encode_strip(writer, &((const pxf_tiff_encoding *)writer->state)->coding, band, error);
}

/* ImageJ takes pages for uncompressed if they lie as far apart as those would, and then shows the first in place of
 * all. */
static bool needs_padding(const pxf_writer *writer, const pxf_band *band) {
    const int compression = ((const pxf_tiff_encoding *)writer->state)->coding.compression;
    const int64_t coded = writer->sink.size - PXF_TIFF_HEADER_ROOM + (int64_t)band->coded.size;
    return (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_LZW ||
            compression == COMPRESSION_PACKBITS) &&
           !writer->page && writer->pages > 1 && band->first_row + band->height == writer->shape.height &&
           coded == (int64_t)writer->row_bytes * writer->shape.height;
}

static pxf_status put_tiff(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    pxf_bytes *strips = &((pxf_tiff_encoding *)writer->state)->pages[writer->page].levels->blocks;
    const bool padded = needs_padding(writer, band);
    pxf_tiff_add_extent(strips, (uint64_t)writer->sink.size, band->coded.size + padded);
    PXF_TRY(pxf_bytes_check(strips, "the list of strips", error));
    PXF_TRY(pxf_sink_write(&writer->sink, band->coded.data, band->coded.size, error));
    /* PackBits' code for nothing. Deflate and LZW streams have ended before this byte. */
    return padded ? pxf_sink_write(&writer->sink, "\x80", 1, error) : PXF_OK;
}

static pxf_status write_directory(pxf_writer *writer, pxf_tags *tags, pxf_tag_coding coding, bool last,
                                  pxf_error *error) {
    pxf_bytes out = {0};
    pxf_tiff_append_directory(tags, coding, (uint64_t)writer->sink.size, last, &out);
    return pxf_sink_take(&writer->sink, &out, error);
}

/* `masks` is where the spool's bytes are in the file. */
static pxf_status write_mask_directory(pxf_writer *writer, const pxf_tiff_page *page, uint64_t masks,
                                       pxf_tag_coding coding, pxf_error *error) {
    pxf_tags tags = {0};
    pxf_tiff_list_mask(page, 0, masks, coding, &tags);
    const pxf_status status = write_directory(writer, &tags, coding, true, error);
    pxf_tags_free(&tags);
    return status;
}

/* GDAL looks for a mask in the directory after its page's. Among several pages, other programs would take that for one
 * more, so there each is a SubIFD of its page. */
static pxf_status write_directories(pxf_writer *writer, uint64_t masks, pxf_tag_coding coding, uint64_t *first,
                                    pxf_error *error) {
    pxf_tiff_encoding *tiff = writer->state;
    pxf_tiff_page *const end = tiff->pages + tiff->page_count;
    const bool mask_follows = tiff->page_count == 1 && tiff->pages->mask_planes;
    PXF_TRY(pxf_sink_write(&writer->sink, "", (size_t)(writer->sink.size % 2), error));
    for (pxf_tiff_page *page = tiff->pages; !mask_follows && page < end; page++) {
        if (!page->mask_planes)
            continue;
        const pxf_tag *link =
            pxf_tags_set(&page->tags, TIFFTAG_SUBIFD, coding.wide ? PXF_TAG_LINK8 : PXF_TAG_LINK, 1, NULL);
        if (link)
            pxf_store_integer(link->values, (uint64_t)writer->sink.size, pxf_tag_bytes(link), PXF_HOST_IS_BIG_ENDIAN);
        PXF_TRY(write_mask_directory(writer, page, masks, coding, error));
    }
    *first = (uint64_t)writer->sink.size;
    for (pxf_tiff_page *page = tiff->pages; page < end; page++) {
        pxf_tiff_list_samples(page, 0, 0, coding, &page->tags);
        PXF_TRY(write_directory(writer, &page->tags, coding, page + 1 == end && !mask_follows, error));
    }
    return mask_follows ? write_mask_directory(writer, tiff->pages, masks, coding, error) : PXF_OK;
}

static pxf_status finish_tiff_page(pxf_writer *writer, pxf_error *error) {
    pxf_tiff_encoding *tiff = writer->state;
    pxf_tiff_free_rows(&tiff->pages[writer->page]);
    if (writer->page < writer->pages - 1)
        return PXF_OK;
    pxf_tags *first_tags = &tiff->pages[0].tags;
    tiff->directory_bytes -= bytes_of(first_tags);
    PXF_TRY(pxf_stack_tag_file(writer, first_tags, error));
    tiff->directory_bytes += bytes_of(first_tags);
    if (writer->options.cog)
        return pxf_tiff_write_cog(writer, error);
    const uint64_t masks = (uint64_t)writer->sink.size;
    PXF_TRY(pxf_spool_copy(&tiff->spool, 0, pxf_spool_size(&tiff->spool), &writer->sink, error));
    const pxf_tag_coding coding = {PXF_HOST_IS_BIG_ENDIAN,
                                   writer->options.big_tiff ||
                                       (uint64_t)writer->sink.size + tiff->directory_bytes >= UINT32_MAX};
    uint64_t first;
    PXF_TRY(write_directories(writer, masks, coding, &first, error));
    pxf_bytes header = {0};
    pxf_tags_append_header(coding, first, &header);
    pxf_status status = pxf_bytes_check(&header, "the encoder", error);
    if (status == PXF_OK)
        status = pxf_sink_write_at(&writer->sink, 0, header.data, header.size, error);
    pxf_bytes_free(&header);
    return status;
}

static void close_tiff(void *state) {
    pxf_tiff_encoding *tiff = state;
    for (int64_t i = 0; i < tiff->page_count; i++)
        pxf_tiff_free_page(&tiff->pages[i]);
    pxf_spool_close(&tiff->spool);
    free(tiff->pages);
}

const pxf_encoder pxf_tiff_encoder = {.state_bytes = sizeof(pxf_tiff_encoding),
                                      .seeks = true,
                                      .start_page = start_tiff_page,
                                      .encode = encode_tiff,
                                      .put = put_tiff,
                                      .take_rows = pxf_tiff_take_rows,
                                      .finish_page = finish_tiff_page,
                                      .close = close_tiff};
