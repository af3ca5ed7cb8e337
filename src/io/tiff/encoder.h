/* The state of a TIFF that is being written. A block is a strip or a tile. */
#ifndef PXF_IO_TIFF_ENCODER_H
#define PXF_IO_TIFF_ENCODER_H

#include "io/stream/spool.h"
#include "io/tiff/strips.h"

/* A line among those that say how a COG is laid out, all of which lie within its first bytes. */
#define PXF_COG_MARK "WRITER=PIXFUSE\n"

enum {
    PXF_COG_HEAD_BYTES = 256,
    PXF_COG_FRAME_BYTES = 4 /* before each of its blocks, the size; and after it, the last bytes again */
};

typedef struct pxf_tiff_extent {
    uint64_t offset, size;
} pxf_tiff_extent;

static inline void pxf_tiff_add_extent(pxf_bytes *list, uint64_t offset, uint64_t size) {
    pxf_bytes_append(list, &(pxf_tiff_extent){offset, size}, sizeof(pxf_tiff_extent));
}

/* The picture at full size, or one of its overviews. */
typedef struct pxf_tiff_level {
    int64_t width, height;
    /* Lists of extents. The mask's has one for each plane of each block. In a COG, offsets count from the level's first
     * byte. Otherwise those of samples are in the file, and those of the mask in the spool. */
    pxf_bytes blocks, mask_blocks;
    pxf_bytes spooled; /* in a COG, where its `bytes` wait */
    uint64_t bytes;

    /* The rows from `top` on wait here until they fill whole blocks, to whose width they are padded. */
    uint8_t *samples, *valid;
    int64_t stride, valid_stride;
    int64_t top, held, room;
} pxf_tiff_level;

typedef struct pxf_tiff_page {
    pxf_tags tags;
    bool tiled;
    int64_t block_width, block_height;
    int32_t mask_planes;
    bool planes_differ; /* otherwise the first serves all bands */
    int32_t level_count;
    pxf_tiff_level *levels; /* each has half the sides of the one before, rounded up */
} pxf_tiff_page;

typedef struct pxf_tiff_encoding {
    pxf_strip_coding coding; /* of the present page */
    pxf_tiff_page *pages;
    int64_t page_count;
    size_t directory_bytes; /* at the most, of the pages so far */
    pxf_spool spool;
} pxf_tiff_encoding;

/* In blocks.c, once the coding is chosen. Gives the present page its blocks and levels, and says how many bytes its
 * waiting rows take and how many blocks there are. A page with tiles or a mask sets the writer's `takes_rows`. */
pxf_status pxf_tiff_plan_blocks(pxf_writer *writer, size_t *row_bytes, size_t *blocks, pxf_error *error);
pxf_status pxf_tiff_take_rows(pxf_writer *writer, const pxf_image *rows, pxf_error *error);
void pxf_tiff_free_rows(pxf_tiff_page *page);
void pxf_tiff_free_page(pxf_tiff_page *page);

/* In overview.c. Makes the part of `to`'s waiting rows that a part of `from`'s covers. That starts at even numbers, and
 * its rows count from the first that waits. */
void pxf_tiff_halve(const pxf_writer *writer, const pxf_tiff_level *from, pxf_region part, const pxf_tiff_level *to);

/* In listing.c. These two add the tags for a level's size and blocks, whose offsets count from `base`. */
void pxf_tiff_list_samples(const pxf_tiff_page *page, int32_t level, uint64_t base, pxf_tag_coding coding,
                           pxf_tags *tags);
void pxf_tiff_list_mask(const pxf_tiff_page *page, int32_t level, uint64_t base, pxf_tag_coding coding, pxf_tags *tags);
/* As pxf_tags_write. Unless it is the `last`, it links to the even offset where `out` then ends. */
void pxf_tiff_append_directory(pxf_tags *tags, pxf_tag_coding coding, uint64_t base, bool last, pxf_bytes *out);

/* In cog.c. Writes all of the file, once its blocks are in the spool. */
pxf_status pxf_tiff_write_cog(pxf_writer *writer, pxf_error *error);

#endif
