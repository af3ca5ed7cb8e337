/* Puts the keys of a block in order, so that a median of u16 or f32 can be found from 256 levels, as that of u8 is. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_RANKS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_RANKS_H

#include "primitives/median/cpu/kernels.h"

/* The sample at (x, y) has the position y << shift | x, among the keys and among the levels. */
typedef struct pxf_key_block {
    int32_t width, height, shift;
    uint32_t *keys;
    uint8_t *levels;
    uint32_t *orders[2]; /* each has room for PXF_LEVELS buckets */
    uint32_t *tallies;   /* has room for pxf_tally_count of them */
} pxf_key_block;

static inline int32_t pxf_bits_in(uint32_t value) {
    return value ? 32 - __builtin_clz(value) : 0;
}

int32_t pxf_bucket_size(int32_t samples);
int32_t pxf_tally_count(int32_t samples);

/* Fills the levels and `buckets`, which uses both orders, and gives the greatest key. */
uint32_t pxf_rank_block(const pxf_median_kernels *kernels, const pxf_key_block *block, pxf_buckets *buckets);

#endif
