/* Opening a device by its name. */
#include "run/device.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

const pxf_device_family *pxf_family_at(size_t index) {
    static const pxf_device_family *const families[] = {&pxf_cpu_family, &pxf_cuda_family, &pxf_opencl_family};
    return index < PXF_COUNT(families) ? families[index] : NULL;
}

/* Usable before unusable, GPUs before the rest, then the faster. */
static bool is_better(const pxf_device_record *a, const pxf_device_record *b) {
    if (!a->problem[0] != !b->problem[0])
        return !a->problem[0];
    if (a->info.is_gpu != b->info.is_gpu)
        return a->info.is_gpu;
    return a->speed > b->speed;
}

static pxf_status find_best(const pxf_device_family *family, int32_t *index, pxf_device_record *best,
                            pxf_error *error) {
    int32_t count = 0;
    PXF_TRY(family->count(&count, error));
    *index = 0;
    PXF_TRY(family->describe(0, best, error));
    for (int32_t i = 1; i < count; i++) {
        pxf_device_record record;
        if (family->describe(i, &record, NULL) == PXF_OK && is_better(&record, best)) {
            *best = record;
            *index = i;
        }
    }
    return PXF_OK;
}

static pxf_status open_fastest(int32_t threads, pxf_device **device, pxf_error *error) {
    const pxf_device_family *family;
    for (size_t i = 1; (family = pxf_family_at(i)); i++) {
        int32_t index;
        pxf_device_record best;
        if (find_best(family, &index, &best, NULL) == PXF_OK && best.info.is_gpu && !best.problem[0] &&
            family->open(index, threads, device, NULL) == PXF_OK)
            return PXF_OK;
    }
    return pxf_cpu_family.open(0, threads, device, error);
}

/* `index` is -1 for the family's best. */
static pxf_status open_in_family(const pxf_device_family *family, int32_t index, int32_t threads, pxf_device **device,
                                 pxf_error *error) {
    int32_t count = 0;
    PXF_TRY(family->count(&count, error));
    if (index >= count)
        return pxf_fail(error, PXF_ERROR_DEVICE, "there is no such device; the last one is %s:%d", family->name,
                        count - 1);
    if (index < 0 && count > 1) {
        pxf_device_record best;
        PXF_TRY(find_best(family, &index, &best, error));
    }
    return family->open(index < 0 ? 0 : index, threads, device, error);
}

/* Whether `name` is the family's, alone or with a number. */
static bool parse_name(const char *name, const pxf_device_family *family, int32_t *index) {
    const size_t length = strlen(family->name);
    if (strncmp(name, family->name, length) != 0)
        return false;
    *index = -1;
    if (!name[length])
        return true;
    const char *number = name + length + 1;
    const size_t digits = strspn(number, "0123456789");
    if (family == &pxf_cpu_family || name[length] != ':' || digits < 1 || digits > 9 || number[digits])
        return false;
    *index = (int32_t)strtol(number, NULL, 10);
    return true;
}

pxf_status pxf_device_open(const char *name, int32_t threads, pxf_device **device, pxf_error *error) {
    if (!name || !device)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_device_open: `%s` is NULL", name ? "device" : "name");
    *device = NULL;
    if (threads < 0)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the number of threads is %d; 0 takes all there are", threads);
    if (strcmp(name, "auto") == 0)
        return open_fastest(threads, device, error);
    const pxf_device_family *family;
    for (size_t i = 0; (family = pxf_family_at(i)); i++) {
        int32_t index;
        if (!parse_name(name, family, &index))
            continue;
        const pxf_status status = open_in_family(family, index, threads, device, error);
        if (status != PXF_OK)
            pxf_error_prefix(error, "device %s: ", name);
        return status;
    }
    return pxf_fail(error, PXF_ERROR_ARGUMENT,
                    "unknown device '%.100s'; the names are auto, cpu, cuda, cuda:N, opencl and opencl:N", name);
}

const pxf_device_info *pxf_device_get_info(const pxf_device *device) {
    return device ? &device->record.info : NULL;
}

void pxf_device_close(pxf_device *device) {
    if (device)
        device->backend->close(device);
}

pxf_status pxf_device_synchronize(pxf_device *device, void *stream, pxf_error *error) {
    if (!device)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_device_synchronize: `device` is NULL");
    return device->backend->synchronize(device, stream, error);
}
