/* The memory layout of what a DLPack capsule holds, in major version 1 and before there were versions. */
#ifndef PXF_PYTHON_DLPACK_H
#define PXF_PYTHON_DLPACK_H

#include <pixfuse/image.h>
#include <stdint.h>

enum {
    DLPACK_HOST = 1,
    DLPACK_CUDA = 2,
    DLPACK_CUDA_PINNED_HOST = 3,
    DLPACK_CUDA_MANAGED = 13
};

enum {
    DLPACK_SIGNED = 0,
    DLPACK_UNSIGNED = 1,
    DLPACK_FLOAT = 2
};

static inline uint8_t dlpack_code_of(pxf_type type) {
    const char kind = pxf_type_name(type)[0];
    return kind == 'f' ? DLPACK_FLOAT : (kind == 'i' ? DLPACK_SIGNED : DLPACK_UNSIGNED);
}

enum {
    DLPACK_READ_ONLY = 1,
    DLPACK_COPIED = 2
};

typedef struct dlpack_tensor {
    void *data;
    int32_t device_type, device_number;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    const int64_t *lengths;
    const int64_t *steps; /* in samples; NULL if there are no gaps */
    uint64_t byte_offset;
} dlpack_tensor;

/* A "dltensor" capsule. */
typedef struct dlpack_managed {
    dlpack_tensor tensor;
    void *manager;
    void (*deleter)(struct dlpack_managed *self);
} dlpack_managed;

/* A "dltensor_versioned" capsule. */
typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dlpack_versioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

#endif
