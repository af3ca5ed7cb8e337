#include "io/metadata/tags.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

const pxf_tag_link pxf_tag_links[3] = {{PXF_INTEROP_DIRECTORY, PXF_TAG_INTEROP_LINK},
                                       {PXF_EXIF_DIRECTORY, PXF_TAG_EXIF_LINK},
                                       {PXF_GPS_DIRECTORY, PXF_TAG_GPS_LINK}};

size_t pxf_tag_type_size(pxf_tag_type type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return (size_t)type < PXF_COUNT(sizes) ? sizes[type] : 0;
}

uint64_t pxf_tag_integer(const pxf_tag *tag, size_t index) {
    const size_t size = pxf_tag_type_size(tag->type);
    return pxf_load_integer((const uint8_t *)tag->values + index * size, size, PXF_HOST_IS_BIG_ENDIAN);
}

void pxf_tag_reorder(const pxf_tag *tag, void *values, bool big_endian) {
    const size_t parts = tag->type == PXF_TAG_RATIONAL || tag->type == PXF_TAG_SIGNED_RATIONAL ? 2 : 1;
    pxf_reorder(values, tag->count * parts, pxf_tag_type_size(tag->type) / parts, big_endian);
}

/* Where the tag is or would go. */
static size_t place_of(const pxf_tags *tags, int32_t name) {
    size_t place = tags->count;
    while (place && tags->list[place - 1].name >= name)
        place--;
    return place;
}

pxf_tag *pxf_tags_find(const pxf_tags *tags, int32_t name) {
    const size_t place = place_of(tags, name);
    return place < tags->count && tags->list[place].name == name ? &tags->list[place] : NULL;
}

double pxf_tags_number(const pxf_tags *tags, int32_t name, double otherwise) {
    const pxf_tag *tag = pxf_tags_find(tags, name);
    if (!tag)
        return otherwise;
    const uint32_t *fraction = tag->values;
    switch (tag->type) {
    case PXF_TAG_RATIONAL:
        return fraction[1] ? (double)fraction[0] / fraction[1] : otherwise;
    case PXF_TAG_SHORT:
    case PXF_TAG_LONG:
    case PXF_TAG_LINK:
    case PXF_TAG_LONG8:
    case PXF_TAG_LINK8:
        return (double)pxf_tag_integer(tag, 0);
    default:
        return otherwise;
    }
}

pxf_tag *pxf_tags_set(pxf_tags *tags, int32_t name, pxf_tag_type type, size_t count, const void *values) {
    const size_t bytes = count * pxf_tag_type_size(type);
    void *copy = calloc(bytes + 1, 1);
    pxf_tag *grown = copy ? realloc(tags->list, (tags->count + 1) * sizeof *grown) : NULL;
    if (!grown) {
        free(copy);
        tags->failed = true;
        return NULL;
    }
    if (values)
        memcpy(copy, values, bytes);
    tags->list = grown;
    pxf_tags_remove(tags, name);
    const size_t place = place_of(tags, name);
    memmove(grown + place + 1, grown + place, (tags->count++ - place) * sizeof *grown);
    grown[place] = (pxf_tag){.name = name, .type = type, .count = count, .values = copy};
    return &grown[place];
}

void pxf_tags_set_short(pxf_tags *tags, int32_t name, int value) {
    pxf_tags_set(tags, name, PXF_TAG_SHORT, 1, &(uint16_t){(uint16_t)value});
}

void pxf_tags_set_long(pxf_tags *tags, int32_t name, int64_t value) {
    pxf_tags_set(tags, name, PXF_TAG_LONG, 1, &(uint32_t){(uint32_t)value});
}

void pxf_tags_take_text(pxf_tags *tags, int32_t name, pxf_text *text) {
    tags->failed |= text->failed;
    if (!text->failed)
        pxf_tags_set(tags, name, PXF_TAG_TEXT, text->length + 1, text->chars);
    pxf_text_free(text);
}

void pxf_tags_set_fraction(pxf_tags *tags, int32_t name, double value) {
    uint32_t denominator = 1;
    while (denominator < 1000000000 && value * denominator < 1e8 && value * denominator != round(value * denominator))
        denominator *= 10;
    const double numerator = round(value * denominator);
    if (numerator >= 1 && numerator <= UINT32_MAX)
        pxf_tags_set(tags, name, PXF_TAG_RATIONAL, 1, (uint32_t[]){(uint32_t)numerator, denominator});
    else
        pxf_tags_remove(tags, name);
}

void pxf_tags_remove(pxf_tags *tags, int32_t name) {
    pxf_tag *tag = pxf_tags_find(tags, name);
    if (!tag)
        return;
    free(tag->values);
    memmove(tag, tag + 1, (size_t)(tags->list + --tags->count - tag) * sizeof *tag);
}

void pxf_tags_free(pxf_tags *tags) {
    for (size_t i = 0; i < tags->count; i++)
        free(tags->list[i].values);
    free(tags->list);
    *tags = (pxf_tags){0};
}
