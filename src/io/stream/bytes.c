#include "io/stream/bytes.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

uint8_t *pxf_bytes_extend(pxf_bytes *bytes, size_t count) {
    if (!bytes->failed && (!bytes->data || count > bytes->capacity - bytes->size)) {
        const size_t capacity = bytes->size + bytes->size / 2 + count + 64;
        uint8_t *grown = realloc(bytes->data, capacity);
        bytes->failed = !grown;
        if (grown) {
            bytes->data = grown;
            bytes->capacity = capacity;
        }
    }
    if (bytes->failed)
        return NULL;
    bytes->size += count;
    return bytes->data + bytes->size - count;
}

void pxf_bytes_append(pxf_bytes *bytes, const void *more, size_t count) {
    uint8_t *room = count ? pxf_bytes_extend(bytes, count) : NULL;
    if (room)
        memcpy(room, more, count);
}

void pxf_bytes_append_zeros(pxf_bytes *bytes, size_t count) {
    uint8_t *room = pxf_bytes_extend(bytes, count);
    if (room)
        memset(room, 0, count);
}

void pxf_bytes_append_integer(pxf_bytes *bytes, uint64_t value, size_t size, bool big_endian) {
    uint8_t *room = pxf_bytes_extend(bytes, size);
    if (room)
        pxf_store_integer(room, value, size, big_endian);
}

pxf_status pxf_bytes_check(const pxf_bytes *bytes, const char *what, pxf_error *error) {
    return bytes->failed ? pxf_fail_memory(error, what) : PXF_OK;
}

void pxf_bytes_free(pxf_bytes *bytes) {
    free(bytes->data);
    *bytes = (pxf_bytes){0};
}

void pxf_reorder(void *items, size_t count, size_t size, bool big_endian) {
    uint8_t *item = items;
    if (big_endian == PXF_HOST_IS_BIG_ENDIAN || size == 1)
        return;
    /* The size of samples, in a loop that compilers vectorise. */
    for (size_t i = 0; size == 2 && i < count; i++) {
        uint16_t value;
        memcpy(&value, item + 2 * i, 2);
        value = (uint16_t)(value << 8 | value >> 8);
        memcpy(item + 2 * i, &value, 2);
    }
    for (size_t i = 0; size > 2 && i < count; i++, item += size)
        pxf_store_integer(item, pxf_load_integer(item, size, true), size, false);
}

bool pxf_bytes_append_recoded(pxf_bytes *out, const void *bytes, size_t size, const char *charset, const char *wanted) {
    const size_t start = out->size;
    size_t room = 3 * size;
    char *from = (char *)bytes, *to = (char *)pxf_bytes_extend(out, room);
    iconv_t converter = iconv_open(wanted, charset);
    const bool opened = (intptr_t)converter != -1;
    const bool converted = to && opened && iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    out->failed |= !opened;
    out->size = converted ? out->size - room : start;
    return converted;
}
