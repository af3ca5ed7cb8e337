#include "io/heif/heif.h"

#include <string.h>

enum {
    MAX_DERIVATIONS = 8,
    HEVC_CHROMA_AT = 16,
    AV1_FLAGS_AT = 2,
    AV1_MONOCHROME = 0x10
};

/* The bytes of a box that are still to be read. Reading past their end gives zeros. */
typedef struct span {
    const uint8_t *data;
    size_t size;
} span;

static span take(span *from, uint64_t size) {
    const span taken = {from->data, size < from->size ? (size_t)size : from->size};
    if (taken.size)
        *from = (span){from->data + taken.size, from->size - taken.size};
    return taken;
}

static uint64_t take_number(span *from, size_t size) {
    const span bytes = take(from, size);
    return bytes.size == size ? pxf_load_integer(bytes.data, size, true) : 0;
}

/* Takes the next box, and gives its content if it is of that type. Otherwise `data` is NULL. */
static span take_box(span *from, const char *type) {
    uint64_t size = take_number(from, 4), head = 8;
    const span found = take(from, 4);
    if (size == 1) {
        size = take_number(from, 8);
        head += 8;
    }
    const span content = take(from, size < head ? from->size : size - head);
    return found.size == 4 && memcmp(found.data, type, 4) == 0 ? content : (span){0};
}

static span find_box(span *from, const char *type) {
    span box = {0};
    while (from->size && !box.data)
        box = take_box(from, type);
    return box;
}

static span item_box(const pxf_bytes *file, const char *type) {
    span meta = find_box(&(span){file->data, file->size}, "meta");
    take(&meta, 4);
    return find_box(&meta, type);
}

/* The item's property of that type. */
static span property_of(const pxf_bytes *file, uint32_t item, const char *type) {
    span boxes = item_box(file, "iprp");
    const span properties = find_box(&(span){boxes.data, boxes.size}, "ipco");
    for (span map = find_box(&boxes, "ipma"); map.data; map = find_box(&boxes, "ipma")) {
        const size_t item_bytes = take_number(&map, 1) ? 4 : 2, index_bytes = 1 + (take_number(&map, 3) & 1);
        for (take(&map, 4); map.size;) {
            const bool wanted = take_number(&map, item_bytes) == item;
            span indices = take(&map, take_number(&map, 1) * index_bytes);
            while (wanted && indices.size) {
                /* The top bit marks an essential property. */
                uint64_t index = take_number(&indices, index_bytes) & (index_bytes == 1 ? 0x7F : 0x7FFF);
                span rest = properties, box = {0};
                for (; index; index--)
                    box = take_box(&rest, type);
                if (box.data)
                    return box;
            }
        }
    }
    return (span){0};
}

typedef struct references {
    span boxes, targets;
    size_t item_bytes;
    uint32_t from, to;
} references;

static references references_of(const pxf_bytes *file) {
    references all = {.boxes = item_box(file, "iref")};
    all.item_bytes = take_number(&all.boxes, 4) >> 24 ? 4 : 2;
    return all;
}

static bool next_reference(references *all, const char *type) {
    while (!all->targets.size && all->boxes.size) {
        all->targets = find_box(&all->boxes, type);
        all->from = (uint32_t)take_number(&all->targets, all->item_bytes);
        take(&all->targets, 2);
    }
    const bool found = all->targets.size;
    all->to = (uint32_t)take_number(&all->targets, all->item_bytes);
    return found;
}

/* 0 if it is not made from others. */
static uint32_t first_part_of(const pxf_bytes *file, uint32_t item) {
    for (references all = references_of(file); next_reference(&all, "dimg");)
        if (all.from == item)
            return all.to;
    return 0;
}

static bool is_alpha(span kind) {
    static const char *const names[] = {"urn:mpeg:hevc:2015:auxid:1", "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"};
    take(&kind, 4);
    for (int i = 0; i < 2; i++)
        if (kind.size > strlen(names[i]) && memcmp(kind.data, names[i], strlen(names[i]) + 1) == 0)
            return true;
    return false;
}

/* One number for how an image is turned and mirrored. */
static uint64_t turn_of(const pxf_bytes *file, uint32_t item) {
    span rotation = property_of(file, item, "irot"), mirror = property_of(file, item, "imir");
    return (take_number(&rotation, 1) & 3) + 4 * (mirror.size ? 1 + (take_number(&mirror, 1) & 1) : 0);
}

pxf_heif_coding pxf_heif_coding_of(const pxf_bytes *file, uint32_t item) {
    pxf_heif_coding coding = {0};
    for (references all = references_of(file); next_reference(&all, "auxl");)
        if (all.to == item && is_alpha(property_of(file, all.from, "auxC"))) {
            coding.has_alpha = true;
            coding.alpha_astray = turn_of(file, all.from) != turn_of(file, item);
            break;
        }
    for (int step = 0; item && step < MAX_DERIVATIONS; step++, item = first_part_of(file, item)) {
        const span hevc = property_of(file, item, "hvcC"), av1 = property_of(file, item, "av1C");
        coding.hevc = hevc.size > HEVC_CHROMA_AT;
        coding.av1 = av1.size > AV1_FLAGS_AT;
        if (coding.hevc || coding.av1) {
            coding.gray = coding.hevc ? !(hevc.data[HEVC_CHROMA_AT] & 3) : av1.data[AV1_FLAGS_AT] & AV1_MONOCHROME;
            break;
        }
    }
    return coding;
}

bool pxf_heif_is_part(const pxf_bytes *file, uint32_t item) {
    for (references all = references_of(file); next_reference(&all, "dimg");)
        if (all.to == item)
            return true;
    return false;
}

bool pxf_heif_has_sequence(const pxf_bytes *file) {
    return find_box(&(span){file->data, file->size}, "moov").data;
}
