#include "backends.h"

#include <inttypes.h>
#include <stdio.h>

#include "options.h"
#include "support/unit.h"

enum {
    MAX_DEVICES = 16, /* of one driver */
    MAX_BACKENDS = 8 + 3 * MAX_DEVICES
};

backend backends[MAX_BACKENDS];
family families[5];
int backend_count, family_count;
pxf_device *plain_cpu;

/* Whether --backend has a word that starts `name`, or with `or_within`, one that `name` starts. */
static bool is_selected(const char *name, bool or_within) {
    for (const char *word = settings.backends; word && *word;) {
        const size_t length = strcspn(word, ",");
        if (strncmp(word, name, or_within && strlen(name) < length ? strlen(name) : length) == 0)
            return true;
        word += length + (word[length] == ',');
    }
    return !settings.backends;
}

/* NULL on failure. `variable` is set to `value`, or unset, for as long as that takes. */
static pxf_device *open_with(const char *variable, const char *value, const char *name, int threads, pxf_error *error) {
    pxf_device *device = NULL;
    if (value)
        setenv(variable, value, 1);
    else
        unsetenv(variable);
    const pxf_status status = pxf_device_open(name, threads, &device, error);
    unsetenv(variable);
    return status == PXF_OK ? device : NULL;
}

static bool keep(pxf_device *device, const char *name) {
    if (!is_selected(name, false)) {
        pxf_device_close(device);
        return false;
    }
    const pxf_device_info *info = pxf_device_get_info(device);
    backend *kept = &backends[backend_count++];
    *kept = (backend){.device = device, .is_cpu = info->memory == PXF_MEMORY_HOST};
    kept->is_slow = !kept->is_cpu && !info->is_gpu;
    kept->is_plain = strstr(name, "/scalar/") != NULL;
    snprintf(kept->name, sizeof kept->name, "%s", name);
    return true;
}

static family *add_family(const char *name) {
    families[family_count] = (family){.name = name, .absence.message = "no such device was found or selected"};
    return &families[family_count++];
}

/* NULL if the processor lacks the set. Without one it is the best that the library has. */
static pxf_device *open_cpu(const char *set, int threads) {
    pxf_error error;
    pxf_device *device = open_with("PIXFUSE_CPU", set, "cpu", threads, &error);
    if (!device)
        STOP("the CPU does not open: %s", error.message);
    if (!set || strcasestr(pxf_device_get_info(device)->detail, set))
        return device;
    pxf_device_close(device);
    return NULL;
}

static bool add_cpu(const char *set, int threads) {
    char name[32];
    snprintf(name, sizeof name, "cpu/%s/%d", set ? set : "best", threads);
    pxf_device *device = open_cpu(set, threads);
    return device && keep(device, name);
}

static void add_cuda(void) {
    family *cuda = add_family("cuda");
    for (int i = 0; i < 2 * MAX_DEVICES; i++) {
        char device_name[16], name[32];
        snprintf(device_name, sizeof device_name, "cuda:%d", i / 2);
        snprintf(name, sizeof name, "%s/%s", device_name, i % 2 ? "plain" : "tensor");
        pxf_device *device = open_with("PIXFUSE_TENSOR", i % 2 ? "0" : NULL, device_name, 0, &cuda->absence);
        if (!device)
            return;
        cuda->is_present |= keep(device, name);
    }
}

static void add_opencl(void) {
    family *any = add_family("opencl"), *gpu = add_family("opencl-gpu");
    for (int i = 0; i < MAX_DEVICES; i++) {
        char name[16];
        snprintf(name, sizeof name, "opencl:%d", i);
        pxf_device *device;
        if (pxf_device_open(name, 0, &device, &any->absence) != PXF_OK)
            return;
        const bool is_gpu = pxf_device_get_info(device)->is_gpu;
        if (keep(device, name)) {
            any->is_present = true;
            gpu->is_present |= is_gpu;
        }
    }
}

void backends_open(void) {
    plain_cpu = open_cpu("scalar", 1);
    if (!plain_cpu)
        STOP("PIXFUSE_CPU=%s does not give plain C", "scalar");
    if (is_selected("cpu", true)) {
        add_cpu("scalar", 3);
#ifdef __x86_64__
        add_family("avx2")->is_present = add_cpu("avx2", 1);
        add_family("avx512")->is_present = add_cpu("avx512", 1);
#else
        add_family("neon")->is_present = add_cpu("neon", 1);
#endif
        add_cpu(NULL, 2);
        add_cpu(NULL, 7);
    }
    if (is_selected("cuda", true))
        add_cuda();
    if (is_selected("opencl", true))
        add_opencl();
}

void backends_close(void) {
    for (const backend *b = backends; b < backends + backend_count; b++) {
        const pxf_device_info *info = pxf_device_get_info(b->device);
        printf("%-14s %7" PRId64 " runs, %" PRId64 " wrong (%s, %s)\n", b->name, b->runs, b->failures, info->model,
               info->detail);
        pxf_device_close(b->device);
    }
    pxf_device_close(plain_cpu);
}
