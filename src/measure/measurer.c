/* The public calls that gather measurements. */
#include "measure/measurer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/meaning.h"
#include "run/device.h"

enum {
    GPU_LISTS = 2
};

static pxf_sample_format format_of(const pxf_shape *shape, const pxf_meaning *meaning) {
    const pxf_type type = shape->type;
    const int masks = meaning ? meaning->mask_channels : 0;
    const int kind = pxf_is_float_type(type) ? PXF_FLOATING : (pxf_type_min(type) < 0 ? PXF_SIGNED : PXF_UNSIGNED);
    pxf_sample_format format = {0, 1, 0, (int)pxf_type_size(type), kind, shape->channels - masks, masks};
    if (!meaning || !meaning->has_nodata || !pxf_type_holds(type, meaning->nodata))
        return format;
    const pxf_index magnitude = (pxf_index)(UINT64_MAX >> (65 - 8 * format.size));
    format.compared = kind == PXF_FLOATING && (meaning->nodata == 0 || isnan(meaning->nodata)) ? magnitude : -1;
    if (isnan(meaning->nodata)) {
        format.least_missing = (pxf_index)pxf_sample_bits(type, INFINITY) + 1;
        format.greatest_missing = magnitude;
    } else {
        format.least_missing = format.greatest_missing =
            (pxf_index)pxf_sample_bits(type, meaning->nodata) & format.compared;
    }
    return format;
}

static bool same_size(const pxf_shape *a, const pxf_shape *b) {
    return a->width == b->width && a->height == b->height && a->batch == b->batch;
}

static pxf_status check_shapes(const pxf_shape *labels, const pxf_meaning *labels_meaning, const pxf_shape *image,
                               const pxf_meaning *image_meaning, pxf_error *error) {
    PXF_TRY(pxf_shape_check(labels, "the labels", error));
    PXF_TRY(pxf_meaning_check(labels_meaning, labels, error));
    const int32_t channels = format_of(labels, labels_meaning).channels;
    if (channels != 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the labels have %d channels, but need one", channels);
    if (labels->batch != (labels_meaning && labels_meaning->depth ? labels_meaning->depth : 1))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the labels are a batch; measure one image or one volume at a time");
    if (!image)
        return PXF_OK;
    PXF_TRY(pxf_shape_check(image, "the image", error));
    PXF_TRY(pxf_meaning_check(image_meaning, image, error));
    if (!same_size(labels, image))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the image (%s) does not lie on the labels (%s)",
                        pxf_shape_describe(image).chars, pxf_shape_describe(labels).chars);
    return PXF_OK;
}

static bool is_cpu(const pxf_device *device) {
    return device->record.info.memory == PXF_MEMORY_HOST;
}

pxf_status pxf_measurer_create(pxf_device *device, const pxf_shape *labels, const pxf_meaning *labels_meaning,
                               const pxf_shape *image, const pxf_meaning *image_meaning, pxf_measurer **measurer,
                               pxf_error *error) {
    if (measurer)
        *measurer = NULL;
    if (!device || !measurer)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_create: `device` or `measurer` is NULL");
    PXF_TRY(check_shapes(labels, labels_meaning, image, image_meaning, error));
    pxf_measuring how = {.labels = format_of(labels, labels_meaning)};
    if (image)
        how.image = format_of(image, image_meaning);
    how.channel_bytes =
        (int)sizeof(pxf_channel_record) + pxf_limb_count(how.image.size, how.image.kind) * (int)sizeof(pxf_index);
    how.record_bytes = (int)sizeof(pxf_record) + how.image.channels * how.channel_bytes;
    const int32_t list_count = is_cpu(device) ? device->record.info.compute_units : GPU_LISTS;
    pxf_measurer *made = calloc(1, sizeof *made + (size_t)list_count * sizeof(pxf_records));
    if (!made)
        return pxf_fail_memory(error, "a measurer");
    *made = (pxf_measurer){.device = device,
                           .how = how,
                           .labels = *labels,
                           .image = image ? *image : (pxf_shape){0},
                           .is_volume = labels_meaning && labels_meaning->depth,
                           .lists = (pxf_records *)(made + 1),
                           .list_count = list_count};
    *measurer = made;
    return PXF_OK;
}

void pxf_measurer_destroy(pxf_measurer *measurer) {
    if (!measurer)
        return;
    pxf_gpu_free_records(measurer);
    for (int32_t i = 0; i < measurer->list_count; i++)
        pxf_records_free(&measurer->lists[i]);
    free(measurer);
}

static pxf_status check_part(const pxf_measurer *measurer, const pxf_image *part, const pxf_shape *whole,
                             const char *role, pxf_error *error) {
    PXF_TRY(pxf_image_check(part, role, error));
    if (part->shape.type != whole->type || part->shape.channels != whole->channels)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s (%s) cannot be a part of %s", role,
                        pxf_shape_describe(&part->shape).chars, pxf_shape_describe(whole).chars);
    return pxf_device_check_memory(measurer->device, part, role, error);
}

pxf_status pxf_measurer_add(pxf_measurer *measurer, const pxf_image *labels, const pxf_image *image, int64_t x,
                            int64_t y, int64_t z, void *stream, pxf_error *error) {
    if (!measurer)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_add: `measurer` is NULL");
    const pxf_shape *whole = &measurer->labels;
    PXF_TRY(check_part(measurer, labels, whole, "the labels", error));
    if (measurer->image.channels)
        PXF_TRY(check_part(measurer, image, &measurer->image, "the image", error));
    if (image && !(measurer->image.channels && same_size(&labels->shape, &image->shape)))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the measurer is for no image, or this is not of the labels' size");
    if (x < 0 || x > whole->width - labels->shape.width || y < 0 || y > whole->height - labels->shape.height || z < 0 ||
        z > whole->batch - labels->shape.batch)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "the part at (%" PRId64 ", %" PRId64 ", %" PRId64 ") is not inside the labels (%s)", x, y, z,
                        pxf_shape_describe(whole).chars);
    const pxf_measured_part part = {*labels, image ? *image : *labels, {x, y, z}};
    if (is_cpu(measurer->device))
        return pxf_cpu_measure(measurer, &part, error);
    PXF_TRY(pxf_gpu_fetch_records(measurer, error));
    pxf_records *last = &measurer->lists[GPU_LISTS - 1];
    PXF_TRY(pxf_records_merge(&measurer->how, measurer->lists, last->items, last->count, error));
    pxf_records_free(last);
    return pxf_gpu_measure(measurer, &part, stream, error);
}

/* The format comes first, and then the items of every list. */
pxf_status pxf_measurer_save(pxf_measurer *measurer, void **bytes, size_t *size, pxf_error *error) {
    if (!measurer || !bytes || !size)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_save was given NULL");
    PXF_TRY(pxf_gpu_fetch_records(measurer, error));
    const pxf_measuring *how = &measurer->how;
    *size = sizeof *how;
    for (int32_t i = 0; i < measurer->list_count; i++)
        *size += (size_t)(measurer->lists[i].count * how->record_bytes);
    char *at = *bytes = malloc(*size);
    if (!at)
        return pxf_fail_memory(error, "the objects' measurements");
    at = mempcpy(at, how, sizeof *how);
    for (const pxf_records *list = measurer->lists; list < measurer->lists + measurer->list_count; list++)
        if (list->count)
            at = mempcpy(at, list->items, (size_t)(list->count * how->record_bytes));
    return PXF_OK;
}

pxf_status pxf_measurer_merge(pxf_measurer *measurer, const void *bytes, size_t size, pxf_error *error) {
    if (!measurer || !bytes)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_measurer_merge was given NULL");
    const pxf_measuring *how = &measurer->how;
    if (size < sizeof *how || memcmp(bytes, how, sizeof *how) != 0 || (size - sizeof *how) % (size_t)how->record_bytes)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the bytes were not saved by a measurer like this one");
    return pxf_records_merge(how, measurer->lists, (const char *)bytes + sizeof *how,
                             (int64_t)(size - sizeof *how) / how->record_bytes, error);
}
