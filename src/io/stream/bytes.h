/* A growing run of bytes, and integers of either byte order. */
#ifndef PXF_IO_STREAM_BYTES_H
#define PXF_IO_STREAM_BYTES_H

#include <pixfuse/base.h>

#define PXF_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Start from {0}. Running out of memory sets `failed` and makes later appends do nothing, so one check covers all. */
typedef struct pxf_bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} pxf_bytes;

/* Adds `count` bytes that are not cleared, and returns them, or NULL. */
uint8_t *pxf_bytes_extend(pxf_bytes *bytes, size_t count);
void pxf_bytes_append(pxf_bytes *bytes, const void *more, size_t count);
void pxf_bytes_append_zeros(pxf_bytes *bytes, size_t count);
void pxf_bytes_append_integer(pxf_bytes *bytes, uint64_t value, size_t size, bool big_endian);
/* Fails if any append has. */
pxf_status pxf_bytes_check(const pxf_bytes *bytes, const char *what, pxf_error *error);
/* Appends text in the `wanted` character set. False, with nothing appended, if it is not of `charset`. */
bool pxf_bytes_append_recoded(pxf_bytes *out, const void *bytes, size_t size, const char *charset, const char *wanted);
void pxf_bytes_free(pxf_bytes *bytes);

static inline uint64_t pxf_load_integer(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static inline void pxf_store_integer(uint8_t *bytes, uint64_t value, size_t size, bool big_endian) {
    for (size_t i = 0; i < size; i++)
        bytes[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* Turns `count` items of `size` bytes from the given byte order to the machine's, or back. */
void pxf_reorder(void *items, size_t count, size_t size, bool big_endian);

#endif
