/* pixfuse devices. */
#include <stdio.h>

#include "json.h"
#include "setup.h"

static void print_text(const pxf_device_list *list) {
    const pxf_device_info *device;
    for (size_t i = 0; (device = pxf_device_list_at(list, i)); i++) {
        printf("%-9s %s (%s), %d %s%s, %.1f GiB\n", device->name, device->model, device->detail, device->compute_units,
               device->memory == PXF_MEMORY_HOST ? "thread" : "compute unit", device->compute_units == 1 ? "" : "s",
               (double)device->memory_bytes / (1 << 30));
        if (device->problem)
            printf("          cannot be used: %s\n", device->problem);
    }
}

static void print_json(const pxf_device_list *list) {
    json out = {0};
    json_open(&out, NULL, '[');
    const pxf_device_info *device;
    for (size_t i = 0; (device = pxf_device_list_at(list, i)); i++) {
        json_open(&out, NULL, '{');
        json_string(&out, "name", device->name);
        json_string(&out, "model", device->model);
        json_string(&out, "detail", device->detail);
        json_bool(&out, "gpu", device->is_gpu);
        json_integer(&out, "compute_units", device->compute_units);
        json_integer(&out, "memory_bytes", device->memory_bytes);
        json_string(&out, "problem", device->problem);
        json_close(&out, '}');
    }
    json_close(&out, ']');
}

exit_status devices_command(const setup *ready) {
    pxf_device_list *list;
    pxf_error error;
    if (pxf_device_list_create(&list, &error) != PXF_OK)
        return report_error(&error, NULL);
    (ready->given->values[OPTION_JSON] ? print_json : print_text)(list);
    pxf_device_list_destroy(list);
    return EXIT_DONE;
}
