/* NVIDIA's integer tensor cores, for the fused filters in FIXED arithmetic. CUDA only.
 *
 * Filtering 16 neighbours is a product with a banded matrix of weights, 32 inputs to a slab. Tensor cores multiply
 * bytes, so 16-bit numbers are split into a signed high byte and an unsigned low one, and the partial products are put
 * together by Horner's rule. That is exact, so the bytes are those of every other back end.
 *
 * The host lays out the SLABS as each lane needs them, in backends/gpu/window/tensor_weights.c. */

#define FRAGMENTS (2 * 32 * SLABS)
/* The windows of 16 neighbours span ROW_STEPS times 16 samples. If that is odd, the last slab is short. */
#define ROW_SLABS ((ROW_STEPS + 1) / 2)

/* A thread's place, by which a product deals out its operands. */
#define OWN_WARP ((int)(threadIdx.x / 32))
#define OWN_GROUP ((int)(threadIdx.x % 32 / 4))
#define OWN_QUARTER ((int)(threadIdx.x % 4))

enum {
    HIGH,
    LOW
};

#define PRODUCT(types)                                                                                         \
    if (is_short)                                                                                              \
        asm("mma.sync.aligned.m16n8k16.row.col.s32." types ".s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" \
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                       \
            : "r"(weights.x), "r"(weights.y), "r"(data.x));                                                    \
    else                                                                                                       \
        asm("mma.sync.aligned.m16n8k32.row.col.s32." types                                                     \
            ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                       \
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                       \
            : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(data.x), "r"(data.y))

/* A short slab has 16 inputs. On the H100 a product takes the place of six other instructions, or of four if short. */
PXF_INLINE void add_product(u32 *sums, uint4 weights, uint2 data, bool is_short, bool signed_weights,
                            bool signed_data) {
    if (signed_weights && signed_data)
        PRODUCT("s8.s8");
    else if (signed_weights)
        PRODUCT("s8.u8");
    else if (signed_data)
        PRODUCT("u8.s8");
    else
        PRODUCT("u8.u8");
}

/* This thread's share of the inputs of 16 results. `staged` is their row, from the first one's column. */
PXF_INLINE void read_samples(const u8 *staged, uint2 *samples) {
    UNROLL
    for (int k = 0; k < ROW_SLABS; k++) {
        const u8 *slab = staged + WINDOW_START + 32 * k;
        samples[k] = 2 * k + 1 == ROW_STEPS ? make_uint2(((const u32 *)slab)[OWN_QUARTER], 0)
                                            : ((const uint2 *)slab)[OWN_QUARTER];
    }
}

/* Sums are unsigned because they may wrap on the way; the whole always fits. If the compiler knew the base to be 256 it
 * would shift, on the unit that is the busiest already. */
PXF_INLINE void next_byte(const pxf_kernel_arguments *a, u32 (*sums)[4], int count, u32 addend) {
    UNROLL
    for (int i = 0; i < 4 * count; i++)
        sums[i / 4][i % 4] = sums[i / 4][i % 4] * a->own.tensor.base + addend;
}

/* rest << 16 | second << 8 | first, each saturated to a byte. */
PXF_INLINE u32 pack_saturated(int first, int second, u32 rest) {
    u32 word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(second), "r"(first), "r"(rest));
    return word;
}

/* This lane's first fragment. They are in shared memory if there is room, which leaves the registers to the window. A
 * barrier must follow. */
PXF_INLINE const uint4 *prepare_slabs(u8 *memory, const u8 *constants) {
    const uint4 *fragments = (const uint4 *)(constants + WEIGHTS_AT);
    if (FILTER_LOCAL_BYTES < 16 * FRAGMENTS)
        return fragments + THREAD % 32;
    /* As many threads filter as move. */
    UNROLL_SOME
    for (int i = THREAD; i < FRAGMENTS; i += COPIERS)
        ((uint4 *)memory)[i] = fragments[i];
    return (const uint4 *)memory + THREAD % 32;
}

PXF_INLINE uint4 weights_of(const uint4 *fragments, int slab, int part) {
    return fragments[32 * (2 * slab + part)];
}
