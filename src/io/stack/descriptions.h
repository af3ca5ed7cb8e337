/* The descriptions of ImageJ, OME and tifffile. Running out of memory sets the `failed` of the stack or of the tags. */
#ifndef PXF_IO_STACK_DESCRIPTIONS_H
#define PXF_IO_STACK_DESCRIPTIONS_H

#include "io/stack/directories.h"
#include "io/stack/series.h"

enum {
    PXF_TAG_COLOUR_MAP = 320,
    PXF_TAG_IMAGEJ_SIZES = 50838,
    PXF_TAG_IMAGEJ_BLOCKS = 50839,

    /* The kinds of block in that tag, each of which is four letters. */
    PXF_IMAGEJ_MAGIC = 0x494A494A,
    PXF_IMAGEJ_INFO = 0x696E666F,
    PXF_IMAGEJ_LABELS = 0x6C61626C,
    PXF_IMAGEJ_RANGES = 0x72616E67,
    PXF_IMAGEJ_TABLES = 0x6C757473,
    PXF_IMAGEJ_SELECTION = 0x726F6920,
    PXF_IMAGEJ_OVERLAY = 0x6F766572,
    PXF_IMAGEJ_PROPERTIES = 0x70726F70,

    PXF_TABLE_LEVELS = 256,
    PXF_TABLE_BYTES = 3 * PXF_TABLE_LEVELS /* all reds, all greens and all blues */
};

#define PXF_HOST_UTF16 (PXF_HOST_IS_BIG_ENDIAN ? "UTF-16BE" : "UTF-16LE")

typedef struct pxf_imagej_setting {
    const char *key, *value; /* as written, with any escapes */
    const char *unit;        /* the symbol, where the value is a unit */
} pxf_imagej_setting;

/* Texts are in UTF-8, and numbers in the machine's byte order. */
typedef struct pxf_imagej_block {
    const void *bytes;
    size_t size;
} pxf_imagej_block;

typedef struct pxf_imagej_blocks {
    const pxf_imagej_block *list;
    int64_t count;
} pxf_imagej_blocks;

typedef struct pxf_imagej {
    pxf_imagej_setting *settings; /* up to a key of NULL */
    pxf_imagej_blocks info, labels, ranges, tables, selection, overlay, properties;
    const uint8_t *table; /* the first page's colour map, or NULL */
} pxf_imagej;

/* The style of a description. */
pxf_stack_style pxf_description_style(const char *text);

/* From the first directory and its tags. Returns how many pages it claims. */
int64_t pxf_imagej_read(pxf_stack *stack, const pxf_tags *tags, bool big_endian, const pxf_chain *chain);
/* NULL if there is none. `imagej` may be NULL. */
const char *pxf_imagej_value(const pxf_imagej *imagej, const char *key);
/* The lookup table of one of the series' channels, or NULL. */
const uint8_t *pxf_imagej_table(const pxf_imagej *imagej, int64_t channel);
/* Whether ImageJ has a place for all axes of the writer's only grid, with pages of its present shape. */
bool pxf_imagej_can_hold(const pxf_writer *writer);
/* The channel's lookup table if that still holds, or NULL. Among several channels a plain colour says which is which,
 * whatever the levels. */
const uint8_t *pxf_imagej_kept_table(const pxf_imagej *imagej, const pxf_part *part, int64_t own_channel);
/* Whether the pages that are written have labels. */
bool pxf_imagej_has_labels(const pxf_writer *writer);
void pxf_imagej_tag_page(pxf_writer *writer, const pxf_part *page);
void pxf_imagej_write(pxf_writer *writer, const pxf_part *part, pxf_tags *tags);

/* Fills the stack's series, and its planes unless the chain contradicts the text. `*pages` is then how many planes
 * those are, and `*complete` whether the chain has all that the text places in this file. */
pxf_status pxf_ome_read(pxf_stack *stack, const char *text, const char *path, const pxf_chain *chain, int64_t *pages,
                        bool *complete, pxf_error *error);
void pxf_ome_write(pxf_writer *writer, const pxf_part *parts, int64_t count, pxf_tags *tags);

/* Gives the axes of the pages of an array whose first page is that directory, and returns how many pages those are, or
 * 0 if the text does not suit it. `*truncated` is whether the others have no directories. */
int64_t pxf_shaped_read(const char *text, const pxf_directory *directory, pxf_axes *axes, bool *truncated);
void pxf_shaped_write(const pxf_part *part, pxf_tags *tags);

#endif
