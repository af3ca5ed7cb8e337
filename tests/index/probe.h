/* Asks <pixfuse/index.h> everything about one pair of numbers. It compiles wherever that header does. */
#ifndef TESTS_INDEX_PROBE_H
#define TESTS_INDEX_PROBE_H

#include <pixfuse/index.h>

/* Only 64-bit members, so that the host and every device lay it out alike. */
typedef struct probe {
    pxf_index position, length;
    pxf_index row, column, index, twice_center, wrapped, borders[5];
} probe;

PXF_INDEX_FUNCTION probe probe_answer(probe p) {
    p.row = pxf_index_row(p.position, p.length);
    p.column = pxf_index_column(p.position, p.length);
    p.index = pxf_index_at(p.row, p.column, p.length);
    p.twice_center = (pxf_index)(2 * pxf_pixel_center(p.position % (1 << 23)));
    p.wrapped = pxf_index_wrap(p.position, p.length);
    for (int border = PXF_BORDER_MIRROR; border <= PXF_BORDER_CONSTANT; border++)
        p.borders[border] = pxf_border_index(p.position, p.length, (pxf_border)border);
    return p;
}

#endif
