#include "backends/cpu/instruction_set.h"

#include <pthread.h>
#include <string.h>

#include "core/error.h"

static const char *const set_names[] = {"scalar", "neon", "avx2", "avx512"};

static pxf_kernels plain_kernels;

static void fill_plain_kernels(void) {
    pxf_install_plain_point(&plain_kernels);
    pxf_install_plain_layout(&plain_kernels);
}

const pxf_kernels *pxf_plain_kernels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_plain_kernels);
    return &plain_kernels;
}

#ifdef __x86_64__
/* Ice Lake, Zen 4 and later. The processors that lack VBMI also slow their clocks for wide vectors. */
static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vnni");
}

/* Tables that are looked up lane by lane stay with AVX2, which fills its vectors faster. */
static void widen_to_avx512(pxf_kernels *kernels) {
    pxf_kernels wide = *kernels;
    pxf_avx512_install(&wide);
    kernels->table[PXF_U8][PXF_U8] = wide.table[PXF_U8][PXF_U8];
    memcpy(wide.table, kernels->table, sizeof wide.table);
    *kernels = wide;
}
#endif

/* Installs the best set up to `highest`, and returns it. */
static pxf_instruction_set install_best(int highest, pxf_kernels *kernels) {
#if defined(__x86_64__)
    if (highest < PXF_AVX2 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return PXF_SCALAR;
    pxf_avx2_install(kernels);
    if (highest < PXF_AVX512 || !has_avx512())
        return PXF_AVX2;
    widen_to_avx512(kernels);
    return PXF_AVX512;
#elif defined(__AARCH64EL__)
    if (highest < PXF_NEON)
        return PXF_SCALAR;
    pxf_neon_install(kernels);
    return PXF_NEON;
#else
    (void)highest;
    (void)kernels;
    return PXF_SCALAR;
#endif
}

pxf_status pxf_choose_kernels(const char *cap, pxf_kernels *kernels, const char **name, pxf_error *error) {
    int highest = PXF_AVX512;
    while (cap && *cap && strcmp(cap, set_names[highest]) != 0)
        if (--highest < PXF_SCALAR)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "PIXFUSE_CPU is '%s', but must be scalar, avx2, avx512 or neon",
                            cap);
    *kernels = *pxf_plain_kernels();
    kernels->set = install_best(highest, kernels);
    *name = set_names[kernels->set];
    return PXF_OK;
}
