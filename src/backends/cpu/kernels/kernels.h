/* The row kernels that every pass uses: those of point programs, and those between pixels and planes. Each instruction
 * set has a table of them. Entries of different sets may be mixed, as all give the same bytes. */
#ifndef PXF_BACKENDS_CPU_KERNELS_KERNELS_H
#define PXF_BACKENDS_CPU_KERNELS_KERNELS_H

#include "core/memory.h"
#include "plan/schedule.h"

enum {
    PXF_TYPE_COUNT = PXF_F32 + 1, /* that kernels compute in */
    PXF_INTEGER_TYPE_COUNT = PXF_U16 + 1,
    PXF_OPCODE_COUNT = PXF_OP_GATE + 1,
    PXF_ARITHMETIC_COUNT = PXF_ARITHMETIC_DOUBLE + 1,
    PXF_RGB = 3, /* channels */
    PXF_RGBA = 4,
    PXF_CACHE_LINE = 64,
    PXF_WIDEST_VECTOR = 64, /* bytes, in any instruction set */
    /* From this size on, an image would push itself and its source out of the caches before it is read again. */
    PXF_LARGE_IMAGE_BYTES = 12 << 20,
    /* Lines and ring entries are followed by this many bytes, which filter kernels may read and overwrite. */
    PXF_FILTER_SLACK = 4 * PXF_WIDEST_VECTOR
};

/* Rows of `bytes` that are an odd count of cache lines apart spread over the cache's sets. */
static inline int64_t pxf_spread_pitch(int64_t bytes) {
    return (pxf_divide_up(bytes, PXF_CACHE_LINE) | 1) * PXF_CACHE_LINE;
}

/* Sample i of an f32 operand is values[i & mask]. A constant has the mask 0 and fills the widest vector; any other
 * operand has the mask -1. */
typedef struct pxf_operands {
    const void *values[3];
    int64_t masks[3];
    const void *table;
    uint64_t bits;
    float number;
    bool streams; /* the result is part of a large image, so a kernel may write it past the caches */
} pxf_operands;

/* These three touch exactly `count` samples or pixels, so they can work on the caller's images. Results never overlap
 * operands. A point kernel's NaNs are canonical. Splitting skips the planes that are NULL. */
typedef void (*pxf_point_kernel)(void *result, const pxf_operands *operands, int64_t count);
typedef void (*pxf_split_kernel)(void *const planes[], const void *pixels, int32_t channels, int64_t count);
typedef void (*pxf_merge_kernel)(void *pixels, const void *const planes[], int32_t channels, int64_t count);

/* A row of the window, from 0, where each half of an entry is one. */
static inline const char *pxf_window_row(char *const window[], int64_t half_bytes, int64_t row) {
    return window[row >> 1] + (row & 1) * half_bytes;
}

/* Two pieces of rows that will soon be needed, of `bytes` each and `apart` bytes from each other. A kernel may prefetch
 * them bit by bit as it works, so that memory and arithmetic are busy at once. */
typedef struct pxf_upcoming {
    const char *first;
    int64_t apart, bytes;
} pxf_upcoming;

/* What a kernel should prefetch: the first of the rows to come, or if there is none, memory that is in the cache. */
static inline uintptr_t pxf_address_or(pxf_upcoming rows, const void *cached) {
    return (uintptr_t)(rows.bytes ? rows.first : cached);
}

/* From the narrowest vectors to the widest. */
typedef enum pxf_instruction_set {
    PXF_SCALAR,
    PXF_NEON,
    PXF_AVX2,
    PXF_AVX512
} pxf_instruction_set;

typedef struct pxf_kernels {
    pxf_instruction_set set;

    /* Those of PXF_STORED_TYPE_COUNT go by a pxf_carrier_type, except the casts. */
    pxf_point_kernel copy[PXF_STORED_TYPE_COUNT];
    pxf_point_kernel differs[PXF_STORED_TYPE_COUNT], choose[PXF_STORED_TYPE_COUNT], flip_sign;
    pxf_point_kernel cast[PXF_STORED_TYPE_COUNT][PXF_STORED_TYPE_COUNT]; /* from, to */
    pxf_point_kernel table[PXF_INTEGER_TYPE_COUNT][PXF_TYPE_COUNT];      /* by the index's type, then the entries' */
    pxf_point_kernel above[PXF_TYPE_COUNT];
    pxf_point_kernel gray[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel gray_of_rgb, gray_of_rgba; /* the one operand holds interleaved u8 pixels */
    pxf_point_kernel widen[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel round[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel add[PXF_INTEGER_TYPE_COUNT], subtract[PXF_INTEGER_TYPE_COUNT]; /* saturating */
    pxf_point_kernel invert[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel flatten_bytes; /* a colour with an alpha, on the whole `number`, correctly rounded */
    pxf_point_kernel colour[PXF_TYPE_COUNT];
    pxf_point_kernel real[PXF_OPCODE_COUNT]; /* from PXF_OP_ADD on */
    /* Whole programs, from and to interleaved pixels of three colours and alpha. `premultiply` gives f32 from its type,
     * `premultiply_bytes` gives u16, and `unpremultiply` gives its type from f32. Unless `number` is 0, that first
     * multiplies each pixel by number / pxf_maximum(alpha, number). */
    pxf_point_kernel premultiply[PXF_TYPE_COUNT], premultiply_bytes, unpremultiply[PXF_TYPE_COUNT];
    /* The same from pixels of four channels to their first three, and back with the fourth of the second operand. */
    pxf_point_kernel drop_alpha[PXF_TYPE_COUNT], restore_alpha[PXF_TYPE_COUNT];
    /* The first operand, with alpha from the second. Both are whole pixels of `number` channels, 2 or 4, and
     * `count` is in samples. */
    pxf_point_kernel keep_alpha[PXF_TYPE_COUNT];
    /* Other threads are sure to see what has been streamed only after this. */
    void (*finish_streaming)(void);

    pxf_split_kernel split[PXF_STORED_TYPE_COUNT];
    pxf_merge_kernel merge[PXF_STORED_TYPE_COUNT];
} pxf_kernels;

/* A build has those of its architecture. Vector kernels fall back on the plain ones for runs shorter than a vector. */
extern const pxf_kernels pxf_plain_kernels, pxf_neon_kernels, pxf_avx2_kernels, pxf_avx512_kernels;

#if defined(__x86_64__)
#define PXF_OF_SET(set, name) \
    ((set) == PXF_AVX512 ? &pxf_avx512_##name : (set) == PXF_AVX2 ? &pxf_avx2_##name : &pxf_plain_##name)
#elif defined(__AARCH64EL__)
#define PXF_OF_SET(set, name) ((set) == PXF_NEON ? &pxf_neon_##name : &pxf_plain_##name)
#else
#define PXF_OF_SET(set, name) ((void)(set), &pxf_plain_##name)
#endif

/* For a primitive with kernels of its own, in a struct pxf_NAME_kernels. Declares the table that its plain.c defines,
 * those that its vector.c defines (or a lanes.c, all of them), and pxf_NAME_kernels_of(), which picks the one for a
 * device. */
#define PXF_DECLARE_KERNELS(name)                                                                   \
    extern const pxf_##name##_kernels pxf_plain_##name##_kernels, pxf_neon_##name##_kernels,        \
        pxf_avx2_##name##_kernels, pxf_avx512_##name##_kernels;                                     \
    static inline const pxf_##name##_kernels *pxf_##name##_kernels_of(const pxf_kernels *kernels) { \
        return PXF_OF_SET(kernels->set, name##_kernels);                                            \
    }

#endif
