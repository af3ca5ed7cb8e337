/* Listing the devices of every family. */
#include <stdlib.h>

#include "core/error.h"
#include "run/device.h"

struct pxf_device_list {
    pxf_device_record *records;
    size_t count;
};

static pxf_status add_family(pxf_device_list *list, const pxf_device_family *family, pxf_error *error) {
    int32_t count = 0;
    if (family->count(&count, NULL) != PXF_OK)
        return PXF_OK;
    pxf_device_record *grown = realloc(list->records, (list->count + (size_t)count) * sizeof *grown);
    if (!grown)
        return pxf_fail_memory(error, "the list of devices");
    list->records = grown;
    for (int32_t i = 0; i < count; i++)
        PXF_TRY(family->describe(i, &list->records[list->count++], error));
    return PXF_OK;
}

pxf_status pxf_device_list_create(pxf_device_list **list, pxf_error *error) {
    if (!list)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_device_list_create: `list` is NULL");
    *list = NULL;
    pxf_device_list *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "the list of devices");
    const pxf_device_family *family;
    for (size_t i = 0; (family = pxf_family_at(i)); i++) {
        const pxf_status status = add_family(made, family, error);
        if (status != PXF_OK) {
            pxf_device_list_destroy(made);
            return status;
        }
    }
    for (size_t i = 0; i < made->count; i++)
        pxf_device_record_link(&made->records[i]);
    *list = made;
    return PXF_OK;
}

const pxf_device_info *pxf_device_list_at(const pxf_device_list *list, size_t index) {
    return list && index < list->count ? &list->records[index].info : NULL;
}

void pxf_device_list_destroy(pxf_device_list *list) {
    if (list)
        free(list->records);
    free(list);
}
