/* Loops over a row that touch nothing outside it. */
#ifndef PXF_BACKENDS_CPU_KERNELS_VECTOR_SWEEP_H
#define PXF_BACKENDS_CPU_KERNELS_VECTOR_SWEEP_H

#include "backends/cpu/kernels/samples.h"

/* Runs `statement` for the `step` samples from each i. The last step overlaps the one before it, so there is no tail,
 * but there must be at least one whole step. */
#define SWEEP(count, step, statement)                                                  \
    do {                                                                               \
        const int64_t last = (count) - (step);                                         \
        _Pragma("GCC unroll 2") for (int64_t i = 0; i < last; i += (step))(statement); \
        const int64_t i = last;                                                        \
        (statement);                                                                   \
    } while (0)

enum {
    /* A streaming kernel prefetches its first operand this many bytes ahead. */
    STREAM_LEAD = 2048,
    /* A shorter run would lose more at its ends than it gains. */
    LEAST_STREAMED_BYTES = 4096
};

/* Gives the vector of results from sample i. `context` is the kernel's own. */
typedef u8v (*vector_source)(const pxf_operands *in, const void *context, int64_t i);

/* A SWEEP that stores whole vectors, past the caches if the operands ask for that. Sizes are of a sample, in bytes. */
PXF_INLINE void sweep_vectors(vector_source source, const void *context, int64_t operand_size, int64_t result_size,
                              char *result, const pxf_operands *operands, int64_t count) {
    const pxf_operands in = *operands; /* the copy cannot alias the result */
    const int64_t step = VECTOR_BYTES / result_size;
    if (!in.streams || count * result_size < LEAST_STREAMED_BYTES) {
        SWEEP(count, step, store(result + i * result_size, source(&in, context, i)));
        return;
    }
    /* Only whole cache lines are streamed, and each is written at one go. */
    const int64_t line = PXF_CACHE_LINE / result_size;
    const int64_t first = (int64_t)(-(uintptr_t)result % PXF_CACHE_LINE) / result_size;
    for (int64_t at = first; at + line <= count; at += line) {
        u8v vectors[PXF_CACHE_LINE / VECTOR_BYTES];
        for (int64_t offset = 0; offset < line * operand_size; offset += PXF_CACHE_LINE)
            __builtin_prefetch((const void *)((uintptr_t)in.values[0] + at * operand_size + offset + STREAM_LEAD));
        UNROLL
        for (int v = 0; v < PXF_CACHE_LINE / VECTOR_BYTES; v++)
            vectors[v] = source(&in, context, at + v * step);
        UNROLL
        for (int v = 0; v < PXF_CACHE_LINE / VECTOR_BYTES; v++)
            stream(result + (at + v * step) * result_size, vectors[v]);
    }
    /* A line's worth at each end covers the rest. An ordinary store into a streamed line would have to fetch it. */
    const int64_t ends[2] = {first * result_size, (count - first) % line * result_size};
    for (int side = 0; side < 2; side++) {
        char bytes[PXF_CACHE_LINE];
        for (int64_t i = 0; i < line; i += step)
            store(bytes + i * result_size, source(&in, context, side * (count - line) + i));
        memcpy(result + side * (count * result_size - ends[1]), bytes + side * (PXF_CACHE_LINE - ends[1]),
               (size_t)ends[side]);
    }
}

#endif
