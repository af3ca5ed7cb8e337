#include "backends/cpu/instruction_set.h"

#include <string.h>

#include "core/error.h"

static const char *const set_names[] = {"scalar", "neon", "avx2", "avx512"};

#ifdef __x86_64__
/* Ice Lake, Zen 4 and later. The processors that lack VBMI also slow their clocks for wide vectors. */
static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vnni");
}
#endif

static pxf_instruction_set best_set(int highest) {
#if defined(__x86_64__)
    if (highest >= PXF_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return highest >= PXF_AVX512 && has_avx512() ? PXF_AVX512 : PXF_AVX2;
#elif defined(__AARCH64EL__)
    if (highest >= PXF_NEON)
        return PXF_NEON;
#endif
    (void)highest;
    return PXF_SCALAR;
}

pxf_status pxf_choose_kernels(const char *cap, pxf_kernels *kernels, const char **name, pxf_error *error) {
    int highest = PXF_AVX512;
    while (cap && *cap && strcmp(cap, set_names[highest]) != 0)
        if (--highest < PXF_SCALAR)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "PIXFUSE_CPU is '%s', but must be scalar, avx2, avx512 or neon",
                            cap);
    const pxf_instruction_set set = best_set(highest);
    *kernels = *PXF_OF_SET(set, kernels);
    if (set == PXF_AVX512) {
        /* Tables that are looked up lane by lane stay with AVX2, which fills its vectors faster. */
        const pxf_point_kernel to_bytes = kernels->table[PXF_U8][PXF_U8], to_words = kernels->table[PXF_U8][PXF_U16];
        memcpy(kernels->table, PXF_OF_SET(PXF_AVX2, kernels)->table, sizeof kernels->table);
        kernels->table[PXF_U8][PXF_U8] = to_bytes;
        kernels->table[PXF_U8][PXF_U16] = to_words;
    }
    kernels->set = set;
    *name = set_names[set];
    return PXF_OK;
}
