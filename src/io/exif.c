/* The few EXIF tags that decide how a picture is shown. */
#include <string.h>

#include "io/metadata.h"

enum {
    TAG_ORIENTATION = 0x112,
    TAG_X_RESOLUTION = 0x11A,
    TAG_Y_RESOLUTION = 0x11B,
    TAG_RESOLUTION_UNIT = 0x128,
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    TYPE_RATIONAL = 5,
    UNIT_INCH = 2,
    UNIT_CM = 3,
    HEADER_BYTES = 8,
    ENTRY_BYTES = 12
};

typedef struct exif_block {
    const uint8_t *bytes;
    size_t length;
    bool big_endian;
} exif_block;

/* 0 beyond the end. */
static uint32_t integer_at(const exif_block *block, uint64_t offset, unsigned size) {
    uint32_t value = 0;
    for (unsigned i = 0; i < size && offset + size <= block->length; i++)
        value = value << 8 | block->bytes[offset + (block->big_endian ? i : size - 1 - i)];
    return value;
}

static double entry_value(const exif_block *block, uint64_t entry, double otherwise) {
    const uint32_t type = integer_at(block, entry + 2, 2);
    if (type == TYPE_SHORT || type == TYPE_LONG)
        return integer_at(block, entry + 8, type == TYPE_SHORT ? 2 : 4);
    const uint64_t fraction = integer_at(block, entry + 8, 4);
    const uint32_t denominator = integer_at(block, fraction + 4, 4);
    return type == TYPE_RATIONAL && denominator ? (double)integer_at(block, fraction, 4) / denominator : otherwise;
}

/* The number under a tag of the first directory, which describes the main picture. */
static double tag_value(const exif_block *block, uint32_t tag, double otherwise) {
    const uint64_t directory = integer_at(block, 4, 4), count = integer_at(block, directory, 2);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t entry = directory + 2 + i * ENTRY_BYTES;
        if (integer_at(block, entry, 2) == tag)
            return entry_value(block, entry, otherwise);
    }
    return otherwise;
}

void pxf_exif_read(const uint8_t *exif, size_t length, pxf_metadata *metadata) {
    if (length < HEADER_BYTES || (memcmp(exif, "II*\0", 4) != 0 && memcmp(exif, "MM\0*", 4) != 0))
        return;
    const exif_block block = {exif, length, exif[0] == 'M'};
    const double orientation = tag_value(&block, TAG_ORIENTATION, 0);
    if (orientation >= 1 && orientation <= 8)
        metadata->orientation = (int32_t)orientation;

    const double unit = tag_value(&block, TAG_RESOLUTION_UNIT, UNIT_INCH),
                 scale = unit == UNIT_CM ? PXF_CM_PER_INCH : 1;
    const double x = tag_value(&block, TAG_X_RESOLUTION, 0), y = tag_value(&block, TAG_Y_RESOLUTION, 0);
    if (!metadata->resolution.per_inch && x > 0 && y > 0 && (unit == UNIT_INCH || unit == UNIT_CM))
        metadata->resolution = (pxf_resolution){x * scale, y * scale, true};
}
