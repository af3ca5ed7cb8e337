/* Having a page decoded at a smaller scale, or only in part. */
#include "core/memory.h"
#include "io/reader.h"
#include "io/upright.h"

/* Decoding starts at the stored picture's corner, so pixels that are only partly covered are at its far edges. Where
 * those become the top or the left, the reduced picture starts before the full one. */
void pxf_reader_apply_reduction(pxf_reader *reader) {
    pxf_page *page = &reader->found;
    const int32_t factor = reader->reduction;
    if (factor < 2 || factor > page->most_reduction)
        return;
    page->stored.width = pxf_divide_up(page->full.width, factor);
    page->stored.height = pxf_divide_up(page->full.height, factor);
    const pxf_affine map = pxf_orientation_map(page->metadata.orientation, &page->full);
    pxf_shape *shape = &reader->info.shape;
    const int64_t width = shape->width, height = shape->height;
    shape->width = pxf_divide_up(width, factor);
    shape->height = pxf_divide_up(height, factor);
    page->meaning.reduction =
        (pxf_reduction){.factor = factor,
                        .left = map.xx + map.yx < 0 ? (int32_t)(shape->width * factor - width) : 0,
                        .top = map.xy + map.yy < 0 ? (int32_t)(shape->height * factor - height) : 0,
                        .width = width,
                        .height = height};
}

static bool is_unread(const pxf_reader *reader) {
    return !reader->next_row && !reader->picture && !reader->failed && !reader->found.meaning.reduction.factor;
}

void pxf_reader_reduce(pxf_reader *reader, int64_t most) {
    if (!is_unread(reader) || reader->wanted.width)
        return;
    reader->reduction = 1;
    while (2 * (int64_t)reader->reduction <= pxf_min(most, reader->found.most_reduction))
        reader->reduction *= 2;
    pxf_reader_apply_reduction(reader);
}

bool pxf_reader_can_narrow(const pxf_reader *reader) {
    return reader->found.crops && is_unread(reader);
}

void pxf_reader_narrow(pxf_reader *reader, const pxf_region *wanted) {
    const bool is_part = wanted->width < reader->info.shape.width || wanted->height < reader->info.shape.height;
    reader->wanted = is_part ? *wanted : (pxf_region){0};
}

pxf_region pxf_reader_stored_region(const pxf_reader *reader) {
    const pxf_page *page = &reader->found;
    const pxf_region *wanted = &reader->wanted;
    if (!wanted->width || !page->crops)
        return (pxf_region){0, 0, page->stored.width, page->stored.height};
    return pxf_region_as_stored(*wanted, page->metadata.orientation, &page->stored);
}
