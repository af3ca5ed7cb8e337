#include "core/meaning.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static const pxf_meaning plain;

pxf_status pxf_meaning_create(pxf_meaning **meaning, pxf_error *error) {
    if (!meaning)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_meaning_create needs a place for the meaning");
    *meaning = pxf_meaning_copy(&plain);
    return *meaning ? PXF_OK : pxf_fail_memory(error, "the meaning of an image");
}

void pxf_meaning_destroy(pxf_meaning *meaning) {
    free(meaning);
}

static bool axes_are_sound(const pxf_meaning *meaning) {
    const int32_t count = meaning->axis_count;
    if (!meaning->axes || count < 2 || count > PXF_MAX_AXES)
        return false;
    double pages = 1;
    for (int32_t i = 0; i < count; i++) {
        const pxf_axis *axis = &meaning->axes[i];
        const char *names = i == count - 1 ? "X" : i == count - 2 ? "Y" : "ZTCI";
        if (!axis->name || !strchr(names, axis->name) || axis->length < 1 ||
            !(axis->spacing >= 0 && axis->spacing <= 1e300))
            return false;
        for (int32_t earlier = 0; earlier < i; earlier++)
            if (axis->name != 'I' && meaning->axes[earlier].name == axis->name)
                return false;
        pages *= i < count - 2 ? (double)axis->length : 1;
    }
    return pages <= 0x1p40 && (double)meaning->page < pages;
}

static bool slices_are_sound(const pxf_meaning *meaning, const pxf_shape *shape) {
    bool are = meaning->depth == shape->batch;
    for (int64_t i = 0; are && i < meaning->depth; i++)
        are = meaning->slice_pages[i] >= 0 && meaning->slice_pages[i] < pxf_meaning_pages(meaning);
    return are;
}

static bool covers(int64_t side, int32_t factor, int32_t outside, int64_t full) {
    return outside >= 0 && outside < factor && full > 0 && full > (side - 1) * factor &&
           full <= side * factor - outside;
}

static bool reduction_is_sound(const pxf_reduction *r, const pxf_shape *shape) {
    return (r->factor == 2 || r->factor == 4 || r->factor == 8) && !shape->has_alpha &&
           covers(shape->width, r->factor, r->left, r->width) && covers(shape->height, r->factor, r->top, r->height);
}

static pxf_status check_missing(const pxf_meaning *meaning, const pxf_shape *shape, pxf_error *error) {
    const int32_t masks = meaning->mask_channels;
    if (meaning->has_nodata && masks)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "an image has a nodata value or mask channels, not both");
    if (meaning->has_nodata && !pxf_type_holds(shape->type, meaning->nodata))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the nodata value is %.17g, which %s cannot hold", meaning->nodata,
                        pxf_type_name(shape->type));
    if (masks && (masks < 0 || masks >= shape->channels || (masks > 1 && masks != shape->channels - masks) ||
                  (shape->has_alpha && shape->alpha >= shape->channels - masks)))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "%d mask channels do not suit an image of %s: they come last, one for all the others or one "
                        "for each",
                        masks, pxf_shape_describe(shape).chars);
    if ((meaning->has_nodata || masks) && meaning->reduction.factor)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "an image with missing samples cannot be a reduced one");
    return PXF_OK;
}

pxf_status pxf_meaning_check(const pxf_meaning *meaning, const pxf_shape *shape, pxf_error *error) {
    if (!meaning)
        return PXF_OK;
    if (!(meaning->white >= 0 && meaning->white <= 1e30) && meaning->white != PXF_NO_WHITE)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "white cannot be %g", meaning->white);
    PXF_TRY(check_missing(meaning, shape, error));
    if (meaning->palette && (shape->channels - shape->has_alpha - meaning->mask_channels != 1 ||
                             pxf_computed_type(shape->type) == PXF_F32 || meaning->palette_size < 1 ||
                             meaning->palette_size > pxf_type_max(shape->type) + 1))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "a palette of %d colours does not suit an image of %s",
                        meaning->palette_size, pxf_shape_describe(shape).chars);
    if (meaning->reduction.factor && (meaning->palette || !reduction_is_sound(&meaning->reduction, shape)))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the meaning's reduction is not that of an image of %s",
                        pxf_shape_describe(shape).chars);
    if (meaning->depth < 0 || (meaning->depth && shape->batch % meaning->depth))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "a batch of %" PRId64 " is no whole number of volumes of %" PRId64 " slices", shape->batch,
                        meaning->depth);
    if (meaning->page < 0 || (meaning->axis_count && !axes_are_sound(meaning)))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "a stack has up to %d of the axes T, Z, C and I, and then Y and X; their lengths are at least "
                        "1, no spacing is negative, and the page is one of the stack's",
                        PXF_MAX_AXES - 2);
    if (meaning->slice_pages && !slices_are_sound(meaning, shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "slice_pages is for one volume, and names pages of its stack");
    return PXF_OK;
}

static size_t palette_bytes(const pxf_meaning *meaning) {
    return meaning->palette ? (size_t)meaning->palette_size * PXF_PALETTE_ENTRY * sizeof *meaning->palette : 0;
}

pxf_meaning *pxf_meaning_copy(const pxf_meaning *meaning) {
    const size_t slices = meaning->slice_pages ? (size_t)meaning->depth : 0;
    pxf_meaning *copy = malloc(sizeof *copy + (size_t)meaning->axis_count * sizeof(pxf_axis) +
                               slices * sizeof(int64_t) + palette_bytes(meaning));
    if (!copy)
        return NULL;
    *copy = *meaning;
    pxf_axis *axes = (pxf_axis *)(copy + 1);
    for (int32_t i = 0; i < meaning->axis_count; i++)
        axes[i] = (pxf_axis){.name = meaning->axes[i].name, .length = meaning->axes[i].length};
    copy->axes = meaning->axis_count ? axes : NULL;
    int64_t *pages = (int64_t *)(axes + meaning->axis_count);
    copy->slice_pages = slices ? memcpy(pages, meaning->slice_pages, slices * sizeof *pages) : NULL;
    if (meaning->palette)
        copy->palette = memcpy(pages + slices, meaning->palette, palette_bytes(meaning));
    return copy;
}

static bool marks_missing_alike(const pxf_meaning *a, const pxf_meaning *b) {
    return a->mask_channels == b->mask_channels && a->has_nodata == b->has_nodata &&
           (!a->has_nodata || a->nodata == b->nodata || (isnan(a->nodata) && isnan(b->nodata)));
}

bool pxf_meaning_equal(const pxf_meaning *a, const pxf_meaning *b) {
    a = a ? a : &plain;
    b = b ? b : &plain;
    return a->bands == b->bands && a->classes == b->classes && a->bilevel == b->bilevel && a->white == b->white &&
           a->needs_opaque == b->needs_opaque && a->depth == b->depth && marks_missing_alike(a, b) &&
           palette_bytes(a) == palette_bytes(b) &&
           (!a->palette || !b->palette || memcmp(a->palette, b->palette, palette_bytes(a)) == 0);
}

bool pxf_same_ground(const pxf_meaning *a, const pxf_meaning *b) {
    const pxf_ground *p = &(a ? a : &plain)->ground, *q = &(b ? b : &plain)->ground;
    bool same = p->system == q->system;
    for (size_t i = 0; i < PXF_COUNT(p->transform); i++)
        same &= p->transform[i] == q->transform[i];
    return same;
}

bool pxf_same_reduction(const pxf_meaning *a, const pxf_meaning *b) {
    const pxf_reduction *p = &(a ? a : &plain)->reduction, *q = &(b ? b : &plain)->reduction;
    return p->factor == q->factor && p->left == q->left && p->top == q->top && p->width == q->width &&
           p->height == q->height;
}

const pxf_axis *pxf_meaning_axis(const pxf_meaning *meaning, char name) {
    static const pxf_axis none;
    for (int32_t i = 0; i < meaning->axis_count; i++)
        if (meaning->axes[i].name == name)
            return &meaning->axes[i];
    return &none;
}

int64_t pxf_meaning_pages(const pxf_meaning *meaning) {
    int64_t pages = 1;
    for (int32_t i = 0; i < meaning->axis_count - 2; i++)
        pages *= meaning->axes[i].length;
    return pages;
}

pxf_changes pxf_no_changes(const pxf_meaning *meaning) {
    pxf_changes changes = {PXF_KEEPS_ALL, PXF_IDENTITY, meaning ? *meaning : plain, .channels = {0}};
    changes.meaning.axes = NULL;
    changes.meaning.axis_count = 0;
    changes.meaning.page = 0;
    changes.meaning.slice_pages = NULL;
    changes.meaning.reduction = plain.reduction;
    changes.meaning.needs_opaque = false;
    changes.meaning.ground = plain.ground;
    for (int c = 0; c < PXF_MAX_CHANNELS; c++)
        changes.channels[c] = (int8_t)c;
    return changes;
}
