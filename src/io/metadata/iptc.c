#include "io/metadata/iptc.h"

#include <string.h>

#include "io/metadata/privacy.h"

enum {
    DATASET_MARK = 0x1C,
    DATASET_HEADER_BYTES = 5, /* the mark, the record, the number and two of length */
    MAX_DATASETS = 4096,
    ENVELOPE = 1 << 8,
    APPLICATION = 2 << 8,

    IPTC_RESOURCE = 0x404,
    OLD_THUMBNAIL_RESOURCE = 0x409,
    THUMBNAIL_RESOURCE = 0x40C,
    XMP_RESOURCE = 0x424
};

/* A resource is "8BIM", its number, a name after its length, and data after its length. Both are padded to even. */
void pxf_photoshop_read(const uint8_t *bytes, size_t length, pxf_metadata *metadata) {
    if (length && bytes[0] == DATASET_MARK && !metadata->iptc.size)
        pxf_bytes_append(&metadata->iptc, bytes, length);
    for (size_t at = 0; at + 12 <= length && memcmp(bytes + at, "8BIM", 4) == 0;) {
        const uint64_t number = pxf_load_integer(bytes + at + 4, 2, true);
        at += 6 + (size_t)(bytes[at + 6] | 1) + 1 + 4;
        const size_t size = at <= length ? pxf_load_integer(bytes + at - 4, 4, true) : 0;
        if (at > length || size > length - at)
            return;
        if (number == IPTC_RESOURCE && !metadata->iptc.size)
            pxf_bytes_append(&metadata->iptc, bytes + at, size);
        if (number == XMP_RESOURCE)
            pxf_xmp_read(bytes + at, size, metadata);
        metadata->has_preview |= number == THUMBNAIL_RESOURCE || number == OLD_THUMBNAIL_RESOURCE;
        at += size + size % 2;
    }
}

void pxf_photoshop_write(const pxf_bytes *iptc, pxf_bytes *out) {
    pxf_bytes_append(out, "8BIM", 4);
    pxf_bytes_append_integer(out, IPTC_RESOURCE, 2, true);
    pxf_bytes_append_zeros(out, 2);
    pxf_bytes_append_integer(out, iptc->size, 4, true);
    pxf_bytes_append(out, iptc->data, iptc->size);
    pxf_bytes_append_zeros(out, iptc->size % 2);
}

typedef struct dataset {
    int name; /* its record times 256 plus its number */
    pxf_data_kind kind;
    const char *property; /* its counterpart in XMP, or NULL */
} dataset;

static dataset describe_dataset(int name) {
    static const dataset known[] = {{ENVELOPE + 0, PXF_DATA_PUBLIC, NULL},  /* version */
                                    {ENVELOPE + 90, PXF_DATA_PUBLIC, NULL}, /* character set */
                                    {APPLICATION + 0, PXF_DATA_PUBLIC, NULL},
                                    {APPLICATION + 5, PXF_DATA_PUBLIC, "dc:title"},
                                    {APPLICATION + 10, PXF_DATA_PUBLIC, "photoshop:Urgency"},
                                    {APPLICATION + 15, PXF_DATA_PUBLIC, "photoshop:Category"},
                                    {APPLICATION + 20, PXF_DATA_PUBLIC, "photoshop:SupplementalCategories"},
                                    {APPLICATION + 25, PXF_DATA_PUBLIC, "dc:subject"},
                                    {APPLICATION + 26, PXF_DATA_POSITION, NULL},
                                    {APPLICATION + 27, PXF_DATA_POSITION, NULL},
                                    {APPLICATION + 40, PXF_DATA_PUBLIC, "photoshop:Instructions"},
                                    {APPLICATION + 55, PXF_DATA_PUBLIC, NULL}, /* dates and times */
                                    {APPLICATION + 60, PXF_DATA_PUBLIC, NULL},
                                    {APPLICATION + 62, PXF_DATA_PUBLIC, NULL},
                                    {APPLICATION + 63, PXF_DATA_PUBLIC, NULL},
                                    {APPLICATION + 80, PXF_DATA_PUBLIC, "dc:creator"},
                                    {APPLICATION + 85, PXF_DATA_PUBLIC, "photoshop:AuthorsPosition"},
                                    {APPLICATION + 90, PXF_DATA_POSITION, "photoshop:City"},
                                    {APPLICATION + 92, PXF_DATA_POSITION, "Iptc4xmpCore:Location"},
                                    {APPLICATION + 95, PXF_DATA_POSITION, "photoshop:State"},
                                    {APPLICATION + 100, PXF_DATA_POSITION, "Iptc4xmpCore:CountryCode"},
                                    {APPLICATION + 101, PXF_DATA_POSITION, "photoshop:Country"},
                                    {APPLICATION + 103, PXF_DATA_PUBLIC, "photoshop:TransmissionReference"},
                                    {APPLICATION + 105, PXF_DATA_PUBLIC, "photoshop:Headline"},
                                    {APPLICATION + 110, PXF_DATA_PUBLIC, "photoshop:Credit"},
                                    {APPLICATION + 115, PXF_DATA_PUBLIC, "photoshop:Source"},
                                    {APPLICATION + 116, PXF_DATA_PUBLIC, "dc:rights"},
                                    {APPLICATION + 118, PXF_DATA_PUBLIC, NULL}, /* contact */
                                    {APPLICATION + 120, PXF_DATA_PUBLIC, "dc:description"},
                                    {APPLICATION + 122, PXF_DATA_PUBLIC, "photoshop:CaptionWriter"},
                                    {APPLICATION + 130, PXF_DATA_STORAGE, NULL}, /* colour model and orientation */
                                    {APPLICATION + 131, PXF_DATA_STORAGE, NULL},
                                    {APPLICATION + 187, PXF_DATA_SERIAL, NULL},
                                    {APPLICATION + 188, PXF_DATA_OWNER, NULL},
                                    {APPLICATION + 200, PXF_DATA_STORAGE, NULL}, /* the preview's format */
                                    {APPLICATION + 201, PXF_DATA_STORAGE, NULL},
                                    {APPLICATION + 202, PXF_DATA_PREVIEW, NULL}};
    for (size_t i = 0; i < PXF_COUNT(known); i++)
        if (known[i].name == name)
            return known[i];
    /* The later records hold the picture itself. */
    return (dataset){name, name >> 8 <= APPLICATION >> 8 ? PXF_DATA_UNKNOWN : PXF_DATA_STORAGE, NULL};
}

unsigned pxf_iptc_take(const pxf_bytes *iptc, unsigned keep, pxf_bytes *kept, pxf_texts *values) {
    unsigned kinds = 0;
    bool has_content = false;
    for (size_t at = 0, count = 0; at + DATASET_HEADER_BYTES <= iptc->size && count < MAX_DATASETS; count++) {
        const uint8_t *start = iptc->data + at;
        size_t size = pxf_load_integer(start + 3, 2, true), header = DATASET_HEADER_BYTES;
        /* With its top bit set, that is the size of the length. */
        if (size > 0x8000 && size <= 0x8004 && header + (size & 7) <= iptc->size - at) {
            header += size & 7;
            size = pxf_load_integer(start + DATASET_HEADER_BYTES, size & 7, true);
        }
        if (start[0] != DATASET_MARK || size > iptc->size - at - header)
            break;
        at += header + size;
        const dataset found = describe_dataset((int)pxf_load_integer(start + 1, 2, true));
        kinds |= 1U << found.kind;
        if (!pxf_may_keep(found.kind, keep))
            continue;
        has_content |= found.name > APPLICATION;
        pxf_bytes_append(kept, start, header + size);
        if (found.property)
            pxf_texts_add_encoded(values, found.property, start + header, size, NULL);
    }
    if (!has_content)
        kept->size = 0;
    return kinds;
}
