/* Filters that order samples compare keys: u8 and u16 samples as they are, and for f32 the unsigned numbers of
 * pxf_key_of. So every type takes the same integer minimum and maximum. */
#ifndef PXF_BACKENDS_CPU_WINDOW_KEYS_H
#define PXF_BACKENDS_CPU_WINDOW_KEYS_H

#include "backends/cpu/window/row_group.h"

#define PXF_HIGHEST_KEY 0xFFFFFFFFU
#define PXF_NAN_KEYS 0x7FFFFFU /* of each sign */

typedef struct pxf_key_kernels {
    /* `to` may be `from`. */
    void (*to_keys)(void *to, const void *from, int64_t count, uint32_t nan_key);
    void (*from_keys)(void *keys, int64_t count);
} pxf_key_kernels;

PXF_DECLARE_KERNELS(key)

#endif
