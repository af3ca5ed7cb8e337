/* Writing TIFF: the strips of all pages, and then their directories. By then the size is known, so BigTIFF is chosen
 * only where it is needed. */
#include <stdlib.h>

#include "core/memory.h"
#include "io/tiff/strips.h"

enum {
    DIRECTORY_ROOM = 1024, /* a page's links and counts, besides its tags */
    USUAL_DIRECTORY = 4096 /* what a page has beyond this is not expected of the others */
};

typedef struct tiff_page {
    pxf_tags tags;
    pxf_bytes strip_sizes; /* each is a uint64_t. The strips follow each other */
} tiff_page;

typedef struct tiff_encoder {
    pxf_strip_coding coding; /* of the present page */
    tiff_page *pages;
    int64_t page_count;
    size_t directory_bytes; /* at the most, of the pages so far */
} tiff_encoder;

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
    pxf_tags_set_long(tags, TIFFTAG_IMAGEWIDTH, writer->shape.width);
    pxf_tags_set_long(tags, TIFFTAG_IMAGELENGTH, writer->shape.height);
    pxf_tags_set_long(tags, TIFFTAG_ROWSPERSTRIP, writer->band_rows);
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
    tiff_encoder *tiff = writer->state;
    if (!writer->page) {
        tiff->pages = calloc((size_t)writer->pages, sizeof *tiff->pages);
        if (!tiff->pages)
            return pxf_fail_memory(error, "the list of pages");
        tiff->page_count = writer->pages;
        PXF_TRY(pxf_sink_write(&writer->sink, (uint8_t[PXF_TIFF_HEADER_ROOM]){0}, PXF_TIFF_HEADER_ROOM, error));
    }
    PXF_TRY(pxf_tiff_choose_coding(writer, &tiff->coding, error));
    tag_page(writer, &tiff->coding);
    PXF_TRY(pxf_metadata_tag_packets(&writer->metadata, error));
    pxf_tags *tags = &tiff->pages[writer->page].tags;
    *tags = writer->metadata.tags;
    writer->metadata.tags = (pxf_tags){0};
    const size_t strips = (size_t)pxf_divide_up(writer->shape.height, writer->band_rows);
    const size_t own_bytes = DIRECTORY_ROOM + 2 * sizeof(uint64_t) * strips + bytes_of(tags);
    tiff->directory_bytes += own_bytes;
    /* The pages to come count already, so that a limit that is too low for them all shows at the first. */
    const int64_t to_come = (writer->pages - 1 - writer->page) * pxf_min((int64_t)own_bytes, USUAL_DIRECTORY);
    writer->encoder_bytes = 2 * (tiff->directory_bytes + (size_t)to_come);
    return PXF_OK;
}

static pxf_status encode_tiff(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    return pxf_tiff_encode_strip(writer, &((const tiff_encoder *)writer->state)->coding, band, error);
}

/* ImageJ takes pages for uncompressed if they lie as far apart as those would, and then shows the first in place of
 * all. */
static bool needs_padding(const pxf_writer *writer, const pxf_band *band) {
    const int compression = ((const tiff_encoder *)writer->state)->coding.compression;
    const int64_t coded = writer->sink.size - PXF_TIFF_HEADER_ROOM + (int64_t)band->coded.size;
    return (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_LZW ||
            compression == COMPRESSION_PACKBITS) &&
           !writer->page && writer->pages > 1 && band->first_row + band->height == writer->shape.height &&
           coded == (int64_t)writer->row_bytes * writer->shape.height;
}

static pxf_status put_tiff(pxf_writer *writer, const pxf_band *band, pxf_error *error) {
    pxf_bytes *sizes = &((tiff_encoder *)writer->state)->pages[writer->page].strip_sizes;
    const bool padded = needs_padding(writer, band);
    pxf_bytes_append_integer(sizes, band->coded.size + padded, sizeof(uint64_t), false);
    PXF_TRY(pxf_bytes_check(sizes, "the list of strips", error));
    PXF_TRY(pxf_sink_write(&writer->sink, band->coded.data, band->coded.size, error));
    /* PackBits' code for nothing. Deflate and LZW streams have ended before this byte. */
    return padded ? pxf_sink_write(&writer->sink, "\x80", 1, error) : PXF_OK;
}

/* `offset` moves from the page's first strip to the next page's. */
static void tag_strips(tiff_page *page, pxf_tag_coding coding, uint64_t *offset) {
    const size_t count = page->strip_sizes.size / sizeof(uint64_t), word = pxf_tag_offset_size(coding);
    const pxf_tag_type type = coding.wide ? PXF_TAG_LONG8 : PXF_TAG_LONG;
    const pxf_tag *tag = pxf_tags_set(&page->tags, TIFFTAG_STRIPOFFSETS, type, count, NULL);
    uint8_t *offsets = tag ? tag->values : NULL;
    tag = pxf_tags_set(&page->tags, TIFFTAG_STRIPBYTECOUNTS, type, count, NULL);
    for (size_t i = 0; offsets && tag && i < count; i++) {
        const uint64_t size = pxf_load_integer(page->strip_sizes.data + i * sizeof size, sizeof size, false);
        pxf_store_integer(offsets + i * word, *offset, word, PXF_HOST_IS_BIG_ENDIAN);
        pxf_store_integer((uint8_t *)tag->values + i * word, size, word, PXF_HOST_IS_BIG_ENDIAN);
        *offset += size;
    }
}

/* Directories start at even offsets. */
static pxf_status write_directory(pxf_writer *writer, tiff_page *page, pxf_tag_coding coding, bool last,
                                  pxf_error *error) {
    pxf_bytes out = {0};
    const uint64_t base = (uint64_t)writer->sink.size;
    const size_t link_at = pxf_tags_write(&page->tags, coding, base, &out);
    pxf_bytes_append_zeros(&out, (base + out.size) % 2);
    if (!last && !out.failed)
        pxf_store_integer(out.data + link_at, base + out.size, pxf_tag_offset_size(coding), coding.big_endian);
    return pxf_sink_take(&writer->sink, &out, error);
}

static pxf_status finish_tiff_page(pxf_writer *writer, pxf_error *error) {
    tiff_encoder *tiff = writer->state;
    if (writer->page < writer->pages - 1)
        return PXF_OK;
    pxf_tags *first_tags = &tiff->pages[0].tags;
    tiff->directory_bytes -= bytes_of(first_tags);
    PXF_TRY(pxf_stack_tag_file(writer, first_tags, error));
    tiff->directory_bytes += bytes_of(first_tags);
    const uint64_t first = (uint64_t)pxf_round_up(writer->sink.size, 2);
    const pxf_tag_coding coding = {PXF_HOST_IS_BIG_ENDIAN,
                                   writer->options.big_tiff || first + tiff->directory_bytes > UINT32_MAX};
    uint64_t strip = PXF_TIFF_HEADER_ROOM;
    for (int64_t i = 0; i < tiff->page_count; i++) {
        tag_strips(&tiff->pages[i], coding, &strip);
        PXF_TRY(write_directory(writer, &tiff->pages[i], coding, i == tiff->page_count - 1, error));
    }
    pxf_bytes header = {0};
    pxf_tags_append_header(coding, first, &header);
    pxf_status status = pxf_bytes_check(&header, "the encoder", error);
    if (status == PXF_OK)
        status = pxf_sink_write_at(&writer->sink, 0, header.data, header.size, error);
    pxf_bytes_free(&header);
    return status;
}

static void close_tiff(void *state) {
    tiff_encoder *tiff = state;
    for (int64_t i = 0; i < tiff->page_count; i++) {
        pxf_tags_free(&tiff->pages[i].tags);
        pxf_bytes_free(&tiff->pages[i].strip_sizes);
    }
    free(tiff->pages);
}

const pxf_encoder pxf_tiff_encoder = {.state_bytes = sizeof(tiff_encoder),
                                      .seeks = true,
                                      .start_page = start_tiff_page,
                                      .encode = encode_tiff,
                                      .put = put_tiff,
                                      .finish_page = finish_tiff_page,
                                      .close = close_tiff};
