#include "run/files/read_ahead.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "io/stream/relay.h"

enum {
    PIECE_BYTES = 512 << 10
};

struct pxf_read_ahead {
    pxf_reader *reader;
    pxf_shape shape;
    int64_t piece_rows, row_bytes;
    pxf_relay *relay;
    int64_t taken; /* rows */
    pxf_watch *watch;
};

static int64_t piece_rows_of(const pxf_shape *shape) {
    return pxf_max(PIECE_BYTES / (shape->width * pxf_pixel_bytes(shape)), 1);
}

int64_t pxf_read_ahead_bytes(const pxf_shape *shape) {
    return PXF_RELAY_PIECES * piece_rows_of(shape) * shape->width * pxf_pixel_bytes(shape);
}

static pxf_status decode(void *context, int64_t index, void *piece, pxf_error *error) {
    const pxf_read_ahead *ahead = context;
    pxf_watch_join(ahead->watch);
    pxf_shape shape = ahead->shape;
    shape.height = pxf_min(ahead->piece_rows, shape.height - index * ahead->piece_rows);
    const pxf_image rows = pxf_image_wrap(&shape, piece);
    return pxf_reader_read(ahead->reader, &rows, error);
}

pxf_read_ahead *pxf_read_ahead_start(pxf_reader *reader) {
    pxf_read_ahead *ahead = malloc(sizeof *ahead);
    if (!ahead)
        return NULL;
    const pxf_shape *shape = &pxf_reader_get_info(reader)->shape;
    *ahead = (pxf_read_ahead){reader, *shape, piece_rows_of(shape), shape->width * pxf_pixel_bytes(shape),
                              .watch = pxf_watch_current()};
    ahead->relay = pxf_relay_start(pxf_divide_up(shape->height, ahead->piece_rows),
                                   (size_t)(ahead->piece_rows * ahead->row_bytes), decode, ahead);
    if (ahead->relay)
        return ahead;
    free(ahead);
    return NULL;
}

pxf_status pxf_read_ahead_take(pxf_read_ahead *ahead, const pxf_image *rows, pxf_error *error) {
    for (int64_t y = 0, count; y < rows->shape.height; y += count, ahead->taken += count) {
        void *piece;
        PXF_TRY(pxf_relay_take(ahead->relay, ahead->taken / ahead->piece_rows, &piece, error));
        const int64_t first = ahead->taken % ahead->piece_rows;
        count = pxf_min(rows->shape.height - y, ahead->piece_rows - first);
        memcpy(pxf_image_row(rows, 0, y), (char *)piece + first * ahead->row_bytes, (size_t)(count * ahead->row_bytes));
    }
    return PXF_OK;
}

void pxf_read_ahead_stop(pxf_read_ahead *ahead) {
    if (ahead)
        pxf_relay_stop(ahead->relay);
    free(ahead);
}
