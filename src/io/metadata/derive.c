/* Choosing what of an input's metadata goes into an output. The functions that take from one kind of metadata return a
 * bit for each pxf_data_kind that they met. */
#include <string.h>

#include "io/metadata/iptc.h"
#include "io/metadata/privacy.h"
#include "io/metadata/warped.h"
#include "io/options.h"

enum {
    UNCALIBRATED = 0xFFFF
};

static unsigned take_tags(const pxf_metadata *known, unsigned keep, pxf_tags *kept) {
    unsigned kinds = 0;
    for (size_t i = 0; i < known->tags.count; i++) {
        const pxf_tag *tag = &known->tags.list[i];
        const pxf_data_kind kind = pxf_kind_of_tag(tag, known->big_endian, &kept->failed);
        /* A camera that has no position still writes the version. */
        kinds |= tag->name == PXF_TAG_GPS_VERSION ? 0 : 1U << kind;
        if (!pxf_may_keep(kind, keep))
            continue;
        /* Anything may follow a text's end. Only a copyright has two parts. */
        const bool ends = tag->type == PXF_TAG_TEXT && kind == PXF_DATA_PUBLIC && tag->name != PXF_TAG_COPYRIGHT;
        pxf_tag *copy =
            pxf_tags_set(kept, tag->name, tag->type, ends ? strlen(tag->values) + 1 : tag->count, tag->values);
        if (copy)
            copy->offset = tag->offset;
    }
    return kinds;
}

static unsigned take_texts(const pxf_texts *texts, unsigned keep, pxf_texts *kept) {
    unsigned kinds = 0;
    for (pxf_named_text item = {0}; pxf_texts_next(texts, &item);) {
        const pxf_data_kind kind = pxf_kind_of_text(item.name, item.text);
        kinds |= 1U << kind;
        if (pxf_may_keep(kind, keep))
            pxf_texts_copy(kept, item.name, &item);
    }
    return kinds;
}

/* All but the tags, which `kept` has already. */
static unsigned take_descriptions(const pxf_metadata *known, unsigned keep, pxf_metadata *kept) {
    pxf_texts xmp_values = {0}, iptc_values = {0};
    pxf_xmp_filter filter = {keep, kept->moved, &kept->properties, &xmp_values, 0};
    pxf_xmp_take(&known->xmp, &filter);
    pxf_xmp_take(&known->extended_xmp, &filter);
    const unsigned kinds = filter.kinds | take_texts(&known->texts, keep, &kept->texts) |
                           pxf_iptc_take(&known->iptc, keep, &kept->iptc, &iptc_values);
    pxf_xmp_add_values(&kept->properties, &iptc_values);
    pxf_credit_gather(&xmp_values, &iptc_values, kept);
    pxf_bytes_free(&xmp_values);
    pxf_bytes_free(&iptc_values);
    return kinds;
}

/* The rest of the note stays in its place, as it is found by offsets. */
static void erase_pictures(const pxf_tag *note) {
    for (size_t start = 0, size; note && (size = pxf_tag_find_picture(note, &start)); start += size)
        memset((uint8_t *)note->values + start, 0, size);
}

void pxf_metadata_derive(const pxf_metadata *known, const pxf_changes *changes, const pxf_shape *shape, unsigned keep,
                         pxf_metadata *kept) {
    *kept = (pxf_metadata){
        .resolution = known->resolution, .orientation = 1, .big_endian = known->big_endian, .moved = known->moved};
    pxf_tags *tags = &kept->tags;
    take_tags(known, keep, tags);
    pxf_metadata_move(kept, changes->keeps & PXF_KEEPS_PLACES ? &changes->map : NULL, shape);
    if (!(changes->keeps & PXF_KEEPS_PLACES) && pxf_keeps_scale(changes)) {
        kept->resolution = known->resolution;
        pxf_move_density(&changes->map, &kept->resolution.x, &kept->resolution.y);
    }
    /* A crop at the origin moves nothing, but regions are given as shares of the size. */
    kept->moved |= known->width != shape->width || known->height != shape->height;
    if (kept->moved || !(changes->keeps & PXF_KEEPS_SAMPLES))
        pxf_tags_remove(tags, PXF_TAG_MAKER_NOTE);
    erase_pictures(pxf_tags_find(tags, PXF_TAG_MAKER_NOTE));
    if (!(changes->keeps & PXF_KEEPS_COLOURS) && pxf_tags_find(tags, PXF_TAG_COLOUR_SPACE)) {
        pxf_tags_set_short(tags, PXF_TAG_COLOUR_SPACE, UNCALIBRATED);
        pxf_tags_remove(tags, PXF_TAG_INTEROP_INDEX);
    }
    take_descriptions(known, keep, kept);
}

int32_t pxf_metadata_name_private(const pxf_metadata *metadata, const char *names[PXF_MAX_PRIVATE_NAMES]) {
    static const char *const all[] = {[PXF_DATA_POSITION] = "gps",
                                      [PXF_DATA_SERIAL] = "serial numbers",
                                      [PXF_DATA_OWNER] = "owner",
                                      [PXF_DATA_MAKER_NOTE] = "maker note",
                                      [PXF_DATA_PREVIEW] = "preview"};
    pxf_metadata unused = {0};
    unsigned kinds = take_tags(metadata, PXF_PRIVATE_ALL, &unused.tags);
    kinds |= take_descriptions(metadata, PXF_PRIVATE_ALL, &unused);
    const pxf_tag *note = pxf_tags_find(&metadata->tags, PXF_TAG_MAKER_NOTE);
    if (metadata->has_preview || (note && pxf_tag_find_picture(note, &(size_t){0})))
        kinds |= 1U << PXF_DATA_PREVIEW;
    pxf_metadata_free(&unused);
    int32_t count = 0;
    for (size_t i = 0; i < PXF_COUNT(all); i++)
        if (kinds >> i & 1)
            names[count++] = all[i];
    return count;
}
