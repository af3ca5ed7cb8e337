#include "backends/gpu/cuda/nvrtc.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/library.h"

/* clang-format off */
#define NVRTC_FUNCTIONS(X) \
    X(int, nvrtcVersion, (int *major, int *minor)) \
    X(const char *, nvrtcGetErrorString, (int result)) \
    X(int, nvrtcGetNumSupportedArchs, (int *count)) \
    X(int, nvrtcGetSupportedArchs, (int *architectures)) \
    X(int, nvrtcCreateProgram, (void **program, const char *source, const char *name, int header_count, \
                                const char *const *headers, const char *const *header_names)) \
    X(int, nvrtcCompileProgram, (void *program, int option_count, const char *const *options)) \
    X(int, nvrtcGetProgramLogSize, (void *program, size_t *size)) \
    X(int, nvrtcGetProgramLog, (void *program, char *log)) \
    X(int, nvrtcGetCUBINSize, (void *program, size_t *size)) \
    X(int, nvrtcGetCUBIN, (void *program, char *cubin)) \
    X(int, nvrtcGetPTXSize, (void *program, size_t *size)) \
    X(int, nvrtcGetPTX, (void *program, char *ptx)) \
    X(int, nvrtcDestroyProgram, (void **program))
/* clang-format on */

enum {
    NEWEST_MAJOR = 13,
    OLDEST_MAJOR = 12,
    MAX_ARCHITECTURES = 128,
    NVRTC_ERROR_OUT_OF_MEMORY = 1
};

static struct { NVRTC_FUNCTIONS(PXF_FUNCTION_POINTER) } nvrtc;

static bool loaded;
static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;

/* Contraction would round differently from the other back ends. Subnormals and exact division are the default. */
static const char no_contraction[] = "--fmad=false";

static bool try_library(const char *path) {
    static const char *const names[] = {NVRTC_FUNCTIONS(PXF_FUNCTION_NAME)};
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || pxf_library_bind(library, names, PXF_COUNT(names), &nvrtc))
        return false;
    /* NVRTC opens its built-ins by name, which fails outside the loader's path unless they are loaded already. */
    int major = 0, minor = 0;
    char builtins[PATH_MAX];
    const struct link_map *found = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&found) == 0)
        path = found->l_name;
    const char *slash = strrchr(path, '/');
    nvrtc.nvrtcVersion(&major, &minor);
    if (slash && snprintf(builtins, sizeof builtins, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - path), path,
                          major, minor) < PATH_MAX)
        dlopen(builtins, RTLD_NOW | RTLD_LOCAL);
    return true;
}

/* Looks where the toolkit, conda and pip put it. */
static bool try_prefix(const char *prefix, const char *subfolder, int major) {
    char pattern[PATH_MAX];
    if (!prefix || prefix[0] != '/' ||
        snprintf(pattern, sizeof pattern, "%s%s/{lib64,lib,lib/python3*/*-packages/nvidia/*/lib}/libnvrtc.so.%d",
                 prefix, subfolder, major) >= PATH_MAX)
        return false;
    glob_t matches = {0};
    bool found = false;
    if (glob(pattern, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc && !found; i++)
            found = try_library(matches.gl_pathv[i]);
    globfree(&matches);
    return found;
}

static bool try_version(int major) {
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    static const char *const prefixes[] = {"/usr/local/cuda*", "/opt/cuda", "/usr/local", "/usr"};
    char name[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    bool found = try_library(name);
    for (size_t i = 0; i < PXF_COUNT(variables) && !found; i++)
        found = try_prefix(secure_getenv(variables[i]), "", major);
    for (size_t i = 0; i < PXF_COUNT(prefixes) && !found; i++)
        found = try_prefix(prefixes[i], "", major);
    return found || try_prefix(secure_getenv("HOME"), "/{.local,.pyenv/versions/*}", major);
}

static pxf_status load(int driver_major, pxf_error *error) {
    const char *chosen = secure_getenv("PIXFUSE_NVRTC");
    if (chosen && chosen[0]) {
        if (try_library(chosen))
            return PXF_OK;
        return pxf_fail(error, PXF_ERROR_DEVICE, "PIXFUSE_NVRTC is '%.300s', which cannot be loaded as NVRTC", chosen);
    }
    if (driver_major < OLDEST_MAJOR)
        return pxf_fail(error, PXF_ERROR_DEVICE, "NVIDIA's driver is for CUDA %d; install version 525 or newer",
                        driver_major);
    for (int major = driver_major < NEWEST_MAJOR ? driver_major : NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if (try_version(major))
            return PXF_OK;
    return pxf_fail(error, PXF_ERROR_DEVICE,
                    "NVRTC, which compiles the kernels, was not found. Run `pip install nvidia-cuda-nvrtc%s` or "
                    "install the CUDA toolkit, or set PIXFUSE_NVRTC to the path of libnvrtc.so",
                    driver_major > OLDEST_MAJOR ? "" : "-cu12");
}

/* The newest architecture that NVRTC knows and that is no newer than `wanted`, or 0. */
static int nearest_architecture(int wanted) {
    int count = 0, known[MAX_ARCHITECTURES], nearest = 0;
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) != 0 || count > MAX_ARCHITECTURES ||
        nvrtc.nvrtcGetSupportedArchs(known) != 0)
        return 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted && known[i] > nearest)
            nearest = known[i];
    return nearest;
}

pxf_status pxf_nvrtc_target_for(int driver_major, int architecture, pxf_nvrtc_target *target, pxf_error *error) {
    /* NVRTC 13 has dropped the GPUs before Turing. */
    if (architecture < 75 && driver_major > OLDEST_MAJOR)
        driver_major = OLDEST_MAJOR;
    pthread_mutex_lock(&load_lock);
    const pxf_status status = loaded ? PXF_OK : load(driver_major, error);
    loaded = status == PXF_OK;
    pthread_mutex_unlock(&load_lock);
    PXF_TRY(status);

    int major = 0, minor = 0;
    nvrtc.nvrtcVersion(&major, &minor);
    target->architecture = nearest_architecture(architecture);
    if (!target->architecture)
        return pxf_fail(error, PXF_ERROR_DEVICE,
                        "NVRTC %d.%d cannot compile for compute capability %d.%d; use NVRTC 12, or the device opencl",
                        major, minor, architecture / 10, architecture % 10);
    target->as_ptx = target->architecture != architecture;
    snprintf(target->description, sizeof target->description, "NVRTC %d.%d for %d%s %s", major, minor,
             target->architecture, target->as_ptx ? " as PTX" : "", no_contraction);
    return PXF_OK;
}

static pxf_status report_failure(void *program, int result, pxf_error *error) {
    size_t size = 0;
    char *log = program && nvrtc.nvrtcGetProgramLogSize(program, &size) == 0 ? calloc(size + 1, 1) : NULL;
    if (log)
        nvrtc.nvrtcGetProgramLog(program, log);
    const pxf_status status = result == NVRTC_ERROR_OUT_OF_MEMORY ? PXF_ERROR_MEMORY : PXF_ERROR_DEVICE;
    pxf_error_set(error, status, "NVRTC cannot compile a kernel (%s): %s", nvrtc.nvrtcGetErrorString(result),
                  log ? log : "");
    free(log);
    return status;
}

static pxf_status take_code(void *program, bool as_ptx, pxf_binary *binary, pxf_error *error) {
    int result = (as_ptx ? nvrtc.nvrtcGetPTXSize : nvrtc.nvrtcGetCUBINSize)(program, &binary->size);
    if (result != 0)
        return report_failure(program, result, error);
    binary->bytes = malloc(binary->size);
    if (!binary->bytes)
        return pxf_fail_memory(error, "a compiled kernel");
    result = (as_ptx ? nvrtc.nvrtcGetPTX : nvrtc.nvrtcGetCUBIN)(program, binary->bytes);
    if (result == 0)
        return PXF_OK;
    free(binary->bytes);
    return report_failure(program, result, error);
}

pxf_status pxf_nvrtc_compile(const pxf_nvrtc_target *target, const char *source, pxf_binary *binary, pxf_error *error) {
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", target->as_ptx ? "compute" : "sm",
             target->architecture);
    /* Warnings would crowd a real error out of the message. */
    const char *const options[] = {architecture, no_contraction, "--disable-warnings"};
    void *program = NULL;
    int result = nvrtc.nvrtcCreateProgram(&program, source, "pixfuse.cu", 0, NULL, NULL);
    if (result != 0)
        return report_failure(NULL, result, error);
    result = nvrtc.nvrtcCompileProgram(program, (int)PXF_COUNT(options), options);
    const pxf_status status =
        result == 0 ? take_code(program, target->as_ptx, binary, error) : report_failure(program, result, error);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
