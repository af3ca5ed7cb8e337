/* The tagged directories that TIFF files and EXIF blocks are both made of. */
#ifndef PXF_IO_TAGS_H
#define PXF_IO_TAGS_H

#include "core/text.h"
#include "io/stream/bytes.h"
#include "io/stream/source.h"

/* A tag's name here is its directory times 65536 plus its number. */
enum {
    PXF_MAIN_DIRECTORY = 0,
    PXF_EXIF_DIRECTORY = 1 << 16,
    PXF_GPS_DIRECTORY = 2 << 16,
    PXF_INTEROP_DIRECTORY = 3 << 16,

    PXF_TAG_SUBFILE_TYPE = 254,
    PXF_TAG_DESCRIPTION = 270,
    PXF_TAG_ORIENTATION = 274,
    PXF_TAG_X_RESOLUTION = 282,
    PXF_TAG_Y_RESOLUTION = 283,
    PXF_TAG_RESOLUTION_UNIT = 296,
    PXF_TAG_COMPUTER = 316,
    PXF_TAG_XMP = 700,
    PXF_TAG_COPYRIGHT = 33432,
    PXF_TAG_PIXEL_SCALE = 33550,
    PXF_TAG_IPTC = 33723,
    PXF_TAG_TIE_POINTS = 33922,
    PXF_TAG_TRANSFORMATION = 34264,
    PXF_TAG_PHOTOSHOP = 34377,
    PXF_TAG_EXIF_LINK = 34665,
    PXF_TAG_ICC = 34675,
    PXF_TAG_GEO_KEYS = 34735,
    PXF_TAG_GEO_NUMBERS = 34736,
    PXF_TAG_GEO_TEXTS = 34737,
    PXF_TAG_GPS_LINK = 34853,
    PXF_TAG_GDAL_METADATA = 42112,
    PXF_TAG_NODATA = 42113,
    PXF_TAG_CAMERA_SERIAL = 50735,
    PXF_TAG_RPC = 50844,
    PXF_TAG_SUBJECT_AREA = PXF_EXIF_DIRECTORY + 37396,
    PXF_TAG_MAKER_NOTE = PXF_EXIF_DIRECTORY + 37500,
    PXF_TAG_USER_COMMENT = PXF_EXIF_DIRECTORY + 37510,
    PXF_TAG_COLOUR_SPACE = PXF_EXIF_DIRECTORY + 40961,
    PXF_TAG_EXIF_WIDTH = PXF_EXIF_DIRECTORY + 40962,
    PXF_TAG_EXIF_HEIGHT = PXF_EXIF_DIRECTORY + 40963,
    PXF_TAG_INTEROP_LINK = PXF_EXIF_DIRECTORY + 40965,
    PXF_TAG_FOCAL_PLANE_X = PXF_EXIF_DIRECTORY + 41486,
    PXF_TAG_FOCAL_PLANE_Y = PXF_EXIF_DIRECTORY + 41487,
    PXF_TAG_SUBJECT_LOCATION = PXF_EXIF_DIRECTORY + 41492,
    PXF_TAG_GPS_VERSION = PXF_GPS_DIRECTORY,
    PXF_TAG_INTEROP_INDEX = PXF_INTEROP_DIRECTORY + 1
};

/* The values of PXF_TAG_RESOLUTION_UNIT. */
enum {
    PXF_UNIT_NONE = 1,
    PXF_UNIT_INCH = 2,
    PXF_UNIT_CM = 3
};

typedef enum pxf_tag_type {
    PXF_TAG_BYTE = 1,
    PXF_TAG_TEXT = 2,
    PXF_TAG_SHORT = 3,
    PXF_TAG_LONG = 4,
    PXF_TAG_RATIONAL = 5, /* two longs */
    PXF_TAG_OPAQUE = 7,
    PXF_TAG_SIGNED_RATIONAL = 10,
    PXF_TAG_DOUBLE = 12,
    PXF_TAG_LINK = 13,
    PXF_TAG_LONG8 = 16,
    PXF_TAG_LINK8 = 18
} pxf_tag_type;

/* The bytes in a value, or 0 for an unknown type. */
size_t pxf_tag_type_size(pxf_tag_type type);

typedef struct pxf_tag {
    int32_t name;
    pxf_tag_type type;
    size_t count;
    void *values;    /* in the machine's byte order, and followed by a zero byte */
    uint64_t offset; /* where the values were found */
} pxf_tag;

static inline size_t pxf_tag_bytes(const pxf_tag *tag) {
    return tag->count * pxf_tag_type_size(tag->type);
}

/* One of its values, taken as an unsigned integer. */
uint64_t pxf_tag_integer(const pxf_tag *tag, size_t index);
/* Turns a copy of the tag's values from the given byte order to the machine's, or back. */
void pxf_tag_reorder(const pxf_tag *tag, void *values, bool big_endian);

/* Start from {0}. Running out of memory sets `failed`. */
typedef struct pxf_tags {
    pxf_tag *list; /* in the order of their names */
    size_t count;
    bool failed;
} pxf_tags;

/* NULL if there is none. Valid until the tags change. */
pxf_tag *pxf_tags_find(const pxf_tags *tags, int32_t name);
/* The first value of a tag of unsigned integers or fractions. */
double pxf_tags_number(const pxf_tags *tags, int32_t name, double otherwise);
/* Adds or replaces a tag, and returns it, or NULL. Its values are cleared if `values` is NULL. */
pxf_tag *pxf_tags_set(pxf_tags *tags, int32_t name, pxf_tag_type type, size_t count, const void *values);
void pxf_tags_set_short(pxf_tags *tags, int32_t name, int value);
void pxf_tags_set_long(pxf_tags *tags, int32_t name, int64_t value);
/* Frees the text. */
void pxf_tags_take_text(pxf_tags *tags, int32_t name, pxf_text *text);
/* Removes the tag if no fraction is near the value. */
void pxf_tags_set_fraction(pxf_tags *tags, int32_t name, double value);
void pxf_tags_remove(pxf_tags *tags, int32_t name);
void pxf_tags_free(pxf_tags *tags);

/* How a file's directories are coded. */
typedef struct pxf_tag_coding {
    bool big_endian;
    bool wide; /* BigTIFF */
} pxf_tag_coding;

static inline size_t pxf_tag_offset_size(pxf_tag_coding coding) {
    return coding.wide ? 8 : 4;
}

static inline size_t pxf_tag_count_size(pxf_tag_coding coding) {
    return coding.wide ? 8 : 2;
}

static inline size_t pxf_tag_entry_size(pxf_tag_coding coding) {
    return coding.wide ? 20 : 12;
}

/* A directory below the main one, and the tag that says where it is. Children come before their parents. */
typedef struct pxf_tag_link {
    int32_t directory, tag;
} pxf_tag_link;

extern const pxf_tag_link pxf_tag_links[3];

/* Directories to be read: in a source that can seek, or else in memory. */
typedef struct pxf_tag_file {
    pxf_source *source;
    const uint8_t *bytes;
    uint64_t size;
    pxf_tag_coding coding;
    uint64_t first_directory;
} pxf_tag_file;

/* Fills in the last two fields from the header. False if there is none. */
bool pxf_tag_file_open(pxf_tag_file *file);
/* An integer of `size` bytes in the file's byte order. False, and 0, if it is not within the file. */
bool pxf_tag_file_integer(const pxf_tag_file *file, uint64_t offset, size_t size, uint64_t *value);
/* Adds the main tags that are `wanted` from the directory at `offset`, and the directories that they link to. What is
 * damaged is passed over. `next`, unless NULL, gets the following directory or 0. False if the directory is not within
 * the file. */
bool pxf_tags_read(const pxf_tag_file *file, uint64_t offset, bool (*wanted)(int32_t name), pxf_tags *tags,
                   uint64_t *next);

void pxf_tags_append_header(pxf_tag_coding coding, uint64_t first_directory, pxf_bytes *out);
/* Appends the directories to `out`, which starts `base` bytes into its file, with the main one first. The links are
 * added to the tags. A maker note stays at its `offset`, as it holds offsets of its own. Returns where in `out` the
 * offset of the next directory goes, which is left 0. */
size_t pxf_tags_write(pxf_tags *tags, pxf_tag_coding coding, uint64_t base, pxf_bytes *out);

#endif
