/* Reading tagged directories, of which nothing is trusted. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/metadata/tags.h"

enum {
    MAX_ENTRIES = 4096,
    /* Entries may all point at the same bytes, so the file's size does not bound their sum. */
    MAX_VALUE_BYTES = 32 << 20,
    MAX_OFFSET_SIZE = 8
};

typedef struct tag_reading {
    const pxf_tag_file *file;
    bool (*wanted)(int32_t name);
    pxf_tags *tags;
    size_t allowance; /* bytes of values that may still be read */
} tag_reading;

static bool is_within(const pxf_tag_file *file, uint64_t offset, uint64_t count) {
    return offset <= file->size && count <= file->size - offset;
}

static bool fetch(const pxf_tag_file *file, uint64_t offset, void *bytes, size_t count) {
    if (!is_within(file, offset, count))
        return false;
    if (file->source)
        return pxf_source_read_at(file->source, (int64_t)offset, bytes, count);
    memcpy(bytes, file->bytes + offset, count);
    return true;
}

bool pxf_tag_file_integer(const pxf_tag_file *file, uint64_t offset, size_t size, uint64_t *value) {
    uint8_t bytes[MAX_OFFSET_SIZE] = {0};
    const bool found = fetch(file, offset, bytes, size);
    *value = found ? pxf_load_integer(bytes, size, file->coding.big_endian) : 0;
    return found;
}

bool pxf_tag_file_open(pxf_tag_file *file) {
    uint8_t head[4];
    if (!fetch(file, 0, head, sizeof head) || head[0] != head[1] || (head[0] != 'I' && head[0] != 'M'))
        return false;
    const uint64_t version = pxf_load_integer(head + 2, 2, head[0] == 'M');
    file->coding = (pxf_tag_coding){.big_endian = head[0] == 'M', .wide = version == '+'};
    const size_t size = pxf_tag_offset_size(file->coding);
    return (version == '*' || version == '+') && pxf_tag_file_integer(file, size, size, &file->first_directory);
}

static void read_entry(tag_reading *reading, int32_t directory, const uint8_t *entry) {
    const pxf_tag_file *file = reading->file;
    const bool big_endian = file->coding.big_endian;
    const size_t word = pxf_tag_offset_size(file->coding);
    const int32_t name = directory + (int32_t)pxf_load_integer(entry, 2, big_endian);
    const pxf_tag_type type = (pxf_tag_type)pxf_load_integer(entry + 2, 2, big_endian);
    const uint64_t count = pxf_load_integer(entry + 4, word, big_endian), size = pxf_tag_type_size(type);
    if (!size || !count || count > reading->allowance / size || (!directory && !reading->wanted(name)))
        return;
    const uint8_t *field = entry + 4 + word;
    const bool in_entry = count * size <= word;
    const uint64_t offset = in_entry ? 0 : pxf_load_integer(field, word, big_endian);
    if ((!in_entry && !is_within(file, offset, count * size)) || pxf_tags_find(reading->tags, name))
        return;
    pxf_tag *tag = pxf_tags_set(reading->tags, name, type, count, in_entry ? field : NULL);
    if (!tag)
        return;
    reading->allowance -= count * size;
    tag->offset = offset;
    if (in_entry || fetch(file, offset, tag->values, count * size))
        pxf_tag_reorder(tag, tag->values, big_endian);
    else
        pxf_tags_remove(reading->tags, name);
}

static bool read_directory(tag_reading *reading, int32_t directory, uint64_t offset, uint64_t *next) {
    const pxf_tag_file *file = reading->file;
    const size_t entry_size = pxf_tag_entry_size(file->coding), count_size = pxf_tag_count_size(file->coding);
    uint64_t count;
    if (!pxf_tag_file_integer(file, offset, count_size, &count) || count > MAX_ENTRIES)
        return false;
    const size_t present = (size_t)pxf_min((int64_t)count, (int64_t)((file->size - offset - count_size) / entry_size));
    uint8_t *entries = malloc(present * entry_size + 1);
    reading->tags->failed |= !entries;
    const bool found = entries && fetch(file, offset + count_size, entries, present * entry_size);
    for (size_t i = 0; found && i < present; i++)
        read_entry(reading, directory, entries + i * entry_size);
    free(entries);
    const uint64_t link_at = offset + count_size + count * entry_size;
    return found && (!next || pxf_tag_file_integer(file, link_at, pxf_tag_offset_size(file->coding), next));
}

bool pxf_tags_read(const pxf_tag_file *file, uint64_t offset, bool (*wanted)(int32_t name), pxf_tags *tags,
                   uint64_t *next) {
    tag_reading reading = {file, wanted, tags, MAX_VALUE_BYTES};
    const bool found = read_directory(&reading, PXF_MAIN_DIRECTORY, offset, next);
    for (size_t i = PXF_COUNT(pxf_tag_links); i--;) {
        const double child = pxf_tags_number(tags, pxf_tag_links[i].tag, 0);
        pxf_tags_remove(tags, pxf_tag_links[i].tag);
        if (child >= 1 && child < (double)file->size)
            read_directory(&reading, pxf_tag_links[i].directory, (uint64_t)child, NULL);
    }
    return found;
}
