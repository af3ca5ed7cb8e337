#include "io/tiff/predictor.h"

#include <string.h>
#include <tiff.h>

#include "io/stream/bytes.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the type is a declarator */
#define DEFINE_SUBTRACT(name, type)                                                                 \
    static void name(const type *restrict row, size_t count, size_t channels, type *restrict out) { \
        memcpy(out, row, channels * sizeof *out);                                                   \
        for (size_t i = channels; i < count; i++)                                                   \
            out[i] = (type)(row[i] - row[i - channels]);                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SUBTRACT(subtract_8, uint8_t)
DEFINE_SUBTRACT(subtract_16, uint16_t)
DEFINE_SUBTRACT(subtract_32, uint32_t)
DEFINE_SUBTRACT(subtract_64, uint64_t)

/* The floats' highest bytes first, and their lowest last. */
static inline void sort_bytes(const uint8_t *restrict row, size_t count, size_t size, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < size; byte++)
            out[byte * count + i] = row[size * i + (PXF_HOST_IS_BIG_ENDIAN ? byte : size - 1 - byte)];
}

void pxf_tiff_predict(const pxf_tiff_predictor *predictor, const void *row, size_t bytes, void *out) {
    const size_t size = predictor->sample_bytes, count = bytes / size, channels = predictor->channels;
    if (predictor->kind == PREDICTOR_FLOATINGPOINT) {
        uint8_t *sorted = (uint8_t *)out + bytes;
        /* With a constant size the loop is vectorised. */
        if (size == sizeof(float))
            sort_bytes(row, count, sizeof(float), sorted);
        else
            sort_bytes(row, count, size, sorted);
        subtract_8(sorted, bytes, channels, out);
    } else if (predictor->kind != PREDICTOR_HORIZONTAL) {
        memcpy(out, row, bytes);
    } else if (size == 1) {
        subtract_8(row, count, channels, out);
    } else if (size == 2) {
        subtract_16(row, count, channels, out);
    } else if (size == 4) {
        subtract_32(row, count, channels, out);
    } else {
        subtract_64(row, count, channels, out);
    }
}
