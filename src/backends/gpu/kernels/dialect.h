/* What differs between CUDA and OpenCL C. Every kernel starts with this file.
 *
 * PXF_PTX is defined where the compiler takes NVIDIA's inline assembly: under CUDA and under NVIDIA's OpenCL. Each
 * primitive that uses it has a portable twin with the same result, here or where it is called. */
#define PXF_KERNEL

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define UNROLL_SOME _Pragma("unroll 4")
#define ALIGNED __attribute__((aligned(16)))

#ifdef __CUDACC__
typedef long long i64;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, RESIDENT_BLOCKS)
#define PXF_INLINE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define SIZED_SHARED(type, name, most) extern __shared__ type name[]
#define RESTRICT __restrict__
#define THREAD ((int)threadIdx.x)
#define BLOCK blockIdx.x
#define BARRIER() __syncthreads()
#define FULL_BARRIER() __syncthreads()
#define MAKE_UINT2 make_uint2
#define MAKE_UINT4 make_uint4
#define MAKE_FLOAT4 make_float4
#define raise_atomically atomicMax
#define lower_atomically atomicMin
#define add_atomically atomicAdd
#define exchange_if_equal atomicCAS
#define count_bits __popc
#define pxf_bits __float_as_uint
#define pxf_from_bits __uint_as_float
#define double_from_bits __longlong_as_double
#define pxf_fma __fmaf_rn
#define pxf_root __fsqrt_rn
#define multiply_high __umulhi
#else
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long i64;
typedef unsigned long u64;
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#define PXF_INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define SIZED_SHARED(type, name, most) __local type name[most]
#define RESTRICT restrict
/* PoCL 5 and 6 can lose track of a work item's number once the optimiser has worked on it, and give them all the same.
 */
#ifdef POCL_DEVICE_ADDRESS_BITS
PXF_INLINE int opaque_thread(void) {
    volatile int thread = (int)(get_global_id(0) % THREADS);
    return thread;
}
#define THREAD opaque_thread()
#else
#define THREAD ((int)(get_global_id(0) % THREADS))
#endif
#define BLOCK ((u32)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define MAKE_UINT2 (uint2)
#define MAKE_UINT4 (uint4)
#define MAKE_FLOAT4 (float4)
#define raise_atomically atomic_max
#define lower_atomically atomic_min
#define add_atomically atomic_add
#define exchange_if_equal atomic_cmpxchg
#define count_bits(word) ((int)popcount((u32)(word)))
#define pxf_bits(value) as_uint((float)(value))
#define pxf_from_bits(bits) as_float((u32)(bits))
#define double_from_bits as_double
#define pxf_fma fma
#define pxf_root sqrt
#define multiply_high(a, b) mul_hi((u32)(a), (u32)(b))
#endif

/* Every kernel has these parameters, and ignores those that it does not need. Threads pass values to each other
 * through `work`, and a compiler may move the accesses of a restricted pointer across a barrier. */
#define KERNEL_PARAMETERS                                                                                          \
    GLOBAL const u8 *RESTRICT source, GLOBAL const u8 *RESTRICT side, GLOBAL u8 *RESTRICT target, GLOBAL u8 *work, \
        GLOBAL const u8 *RESTRICT constants, const pxf_kernel_arguments arguments

/* The sum is right once all have added to it. OpenCL 1.2 has atomics only on words. */
PXF_INLINE void add_wide_atomically(GLOBAL i64 *sum, i64 addend) {
#ifdef __CUDACC__
    atomicAdd((unsigned long long *)sum, addend);
#else
    const u32 low = (u32)addend, high = (u32)(addend >> 32) + (atomic_add((GLOBAL u32 *)sum, low) > ~low);
    if (high)
        atomic_add((GLOBAL u32 *)sum + 1, high);
#endif
}

/* A product that is rounded by itself. NVIDIA's assembler merges any other with a following sum. */
PXF_INLINE float pxf_multiply(float a, float b) {
#ifdef PXF_PTX
    float product;
    asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
    return product;
#else
    return a * b;
#endif
}

#ifdef PXF_PTX
/* number * inverse, rounded down, for a number below 2^23. Its bits are those of a subnormal float, and that product is
 * faster than an integer's high word. */
PXF_INLINE u32 divide_small(u32 number, float inverse) {
    float quotient;
    asm("mul.rz.f32 %0, %1, %2;" : "=f"(quotient) : "f"(pxf_from_bits(number)), "f"(inverse));
    return pxf_bits(quotient);
}
#endif

/* Byte i of the result is the byte of high:low that hexadecimal digit i of `selector` names, from 0 to 7. */
PXF_INLINE u32 permute(u32 low, u32 high, u32 selector) {
    u32 result = 0;
#ifdef PXF_PTX
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#else
    UNROLL
    for (int i = 0; i < 4; i++) {
        const u32 digit = selector >> 4 * i;
        result |= ((digit & 4 ? high : low) >> 8 * (digit & 3) & 255) << 8 * i;
    }
#endif
    return result;
}

/* The low word of high:low >> bits, for 0 to 31 bits. */
PXF_INLINE u32 funnel_right(u32 low, u32 high, u32 bits) {
#ifdef PXF_PTX
    u32 result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(bits));
    return result;
#else
    /* Two 32-bit shifts by constants would become an intrinsic that Oclgrind lacks. */
    return (u32)(upsample(high, low) >> bits);
#endif
}

/* sum + the two signed halves of `weights` times the two low bytes of `samples`. */
PXF_INLINE int dot2_low(u32 weights, u32 samples, int sum) {
#ifdef PXF_PTX
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
    return sum;
#else
    return sum + (short)weights * (int)(samples & 255) + (short)(weights >> 16) * (int)(samples >> 8 & 255);
#endif
}

/* The same with the two high bytes. */
PXF_INLINE int dot2_high(u32 weights, u32 samples, int sum) {
#ifdef PXF_PTX
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
    return sum;
#else
    return dot2_low(weights, samples >> 16, sum);
#endif
}

/* Each byte filled with its own top bit. */
PXF_INLINE u32 spread_signs(u32 word) {
#ifdef PXF_PTX
    return permute(word, 0, 0xBA98);
#else
    return (word >> 7 & 0x01010101U) * 255;
#endif
}

/* Of each of the two unsigned 16-bit halves. The assembler makes one instruction of two in a row. */
#ifdef PXF_PACKED_HALVES
#define DEFINE_HALVES(name, choose)                                        \
    PXF_INLINE u32 name(u32 a, u32 b) {                                    \
        u32 result;                                                        \
        asm(#choose ".u16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
        return result;                                                     \
    }
#else
#define DEFINE_HALVES(name, choose)                                             \
    PXF_INLINE u32 name(u32 a, u32 b) {                                         \
        return (choose(a, b) & 0xFFFF0000U) | choose(a & 0xFFFFU, b & 0xFFFFU); \
    }
#endif

DEFINE_HALVES(least_halves, min)
DEFINE_HALVES(greatest_halves, max)

/* sum + the four signed bytes of `weights` times the four bytes of `samples`. */
PXF_INLINE int dot4(u32 weights, u32 samples, int sum) {
#ifdef PXF_PTX
    asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
#else
    UNROLL
    for (int i = 0; i < 4; i++)
        sum += ((int)(weights << (24 - 8 * i)) >> 24) * (int)(samples >> 8 * i & 255);
#endif
    return sum;
}
