/* Writing tagged directories. */
#include <string.h>

#include "core/error.h"
#include "io/metadata/tags.h"

typedef struct tag_writing {
    pxf_tags *tags;
    pxf_tag_coding coding;
    uint64_t base;
    pxf_bytes *out;
    const pxf_tag *pinned; /* whose values go to its `offset`, or NULL */
} tag_writing;

static bool is_in(const pxf_tag *tag, int32_t directory) {
    return tag->name >> 16 == directory >> 16;
}

static size_t count_in(const pxf_tags *tags, int32_t directory) {
    size_t count = 0;
    for (size_t i = 0; i < tags->count; i++)
        count += is_in(&tags->list[i], directory);
    return count;
}

static void grow_to(pxf_bytes *out, size_t size) {
    if (size > out->size)
        pxf_bytes_append_zeros(out, size - out->size);
}

/* Returns where in `out` there is now room, at an even offset and clear of the pinned values. */
static size_t make_room(const tag_writing *writing, size_t bytes) {
    const pxf_tag *pinned = writing->pinned;
    uint64_t offset = writing->base + writing->out->size;
    if (pinned && offset + 1 + bytes > pinned->offset && offset < pinned->offset + pxf_tag_bytes(pinned))
        offset = pinned->offset + pxf_tag_bytes(pinned);
    const size_t at = offset + offset % 2 - writing->base;
    grow_to(writing->out, at + bytes);
    return at;
}

static void put_integer(const tag_writing *writing, size_t at, uint64_t value, size_t size) {
    if (!writing->out->failed)
        pxf_store_integer(writing->out->data + at, value, size, writing->coding.big_endian);
}

static void put_values(const tag_writing *writing, size_t at, const pxf_tag *tag) {
    grow_to(writing->out, at + pxf_tag_bytes(tag));
    if (writing->out->failed)
        return;
    memcpy(writing->out->data + at, tag->values, pxf_tag_bytes(tag));
    pxf_tag_reorder(tag, writing->out->data + at, writing->coding.big_endian);
}

static size_t write_directory(const tag_writing *writing, int32_t directory, size_t *link_at);

static void write_entry(const tag_writing *writing, const pxf_tag *tag, size_t entry) {
    const size_t word = pxf_tag_offset_size(writing->coding), field = entry + 4 + word;
    put_integer(writing, entry, (uint16_t)tag->name, 2);
    put_integer(writing, entry + 2, tag->type, 2);
    put_integer(writing, entry + 4, tag->count, word);
    for (size_t i = 0, unused; i < PXF_COUNT(pxf_tag_links); i++)
        if (tag->name == pxf_tag_links[i].tag) {
            const size_t child = write_directory(writing, pxf_tag_links[i].directory, &unused);
            put_integer(writing, field, writing->base + child, word);
            return;
        }
    if (pxf_tag_bytes(tag) <= word) {
        put_values(writing, field, tag);
    } else if (tag == writing->pinned) {
        put_integer(writing, field, tag->offset, word);
    } else {
        const size_t at = make_room(writing, pxf_tag_bytes(tag));
        put_values(writing, at, tag);
        put_integer(writing, field, writing->base + at, word);
    }
}

static size_t write_directory(const tag_writing *writing, int32_t directory, size_t *link_at) {
    const size_t count = count_in(writing->tags, directory), entry_size = pxf_tag_entry_size(writing->coding);
    const size_t count_size = pxf_tag_count_size(writing->coding);
    const size_t start = make_room(writing, count_size + count * entry_size + pxf_tag_offset_size(writing->coding));
    put_integer(writing, start, count, count_size);
    *link_at = start + count_size;
    for (size_t i = 0; i < writing->tags->count; i++)
        if (is_in(&writing->tags->list[i], directory)) {
            write_entry(writing, &writing->tags->list[i], *link_at);
            *link_at += entry_size;
        }
    return start;
}

void pxf_tags_append_header(pxf_tag_coding coding, uint64_t first_directory, pxf_bytes *out) {
    pxf_bytes_append(out, coding.big_endian ? "MM" : "II", 2);
    pxf_bytes_append_integer(out, coding.wide ? '+' : '*', 2, coding.big_endian);
    if (coding.wide) {
        pxf_bytes_append_integer(out, pxf_tag_offset_size(coding), 2, coding.big_endian);
        pxf_bytes_append_zeros(out, 2);
    }
    pxf_bytes_append_integer(out, first_directory, pxf_tag_offset_size(coding), coding.big_endian);
}

/* Returns the maker note, whose values must stay at their old offset. It is removed if the main directory needs that
 * place. */
static const pxf_tag *pin_maker_note(pxf_tags *tags, pxf_tag_coding coding, uint64_t start) {
    const pxf_tag *note = pxf_tags_find(tags, PXF_TAG_MAKER_NOTE);
    if (!note || pxf_tag_bytes(note) <= pxf_tag_offset_size(coding))
        return NULL;
    if (note->offset >= start + (count_in(tags, PXF_MAIN_DIRECTORY) + 1) * pxf_tag_entry_size(coding))
        return note;
    pxf_tags_remove(tags, PXF_TAG_MAKER_NOTE);
    return NULL;
}

size_t pxf_tags_write(pxf_tags *tags, pxf_tag_coding coding, uint64_t base, pxf_bytes *out) {
    for (size_t i = 0; i < PXF_COUNT(pxf_tag_links); i++)
        if (count_in(tags, pxf_tag_links[i].directory))
            pxf_tags_set(tags, pxf_tag_links[i].tag, coding.wide ? PXF_TAG_LINK8 : PXF_TAG_LONG, 1, NULL);
    const tag_writing writing = {tags, coding, base, out, pin_maker_note(tags, coding, base + out->size)};
    size_t link_at;
    write_directory(&writing, PXF_MAIN_DIRECTORY, &link_at);
    if (writing.pinned)
        put_values(&writing, writing.pinned->offset - base, writing.pinned);
    out->failed |= tags->failed;
    return link_at;
}
