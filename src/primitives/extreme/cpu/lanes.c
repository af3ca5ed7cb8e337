/* The least or greatest of several rows, for plain C and for vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/window/lanes_keys.h"
#include "primitives/extreme/cpu/kernels.h"

enum {
    JOINED_AT_ONCE = 8
};

PXF_INLINE lanes extreme_of(pxf_type type, bool greatest, lanes a, lanes b) {
    return greatest ? greatest_of(type, a, b) : least_of(type, a, b);
}

PXF_INLINE void join_some(pxf_type type, bool greatest, char *to, const char *const sources[], int32_t count,
                          int64_t offset, int at_once) {
    const int64_t size = lanes_bytes(type);
    lanes found[JOINED_AT_ONCE];
    UNROLL
    for (int k = 0; k < at_once; k++)
        found[k] = load_lanes(type, sources[0] + offset + k * size);
    for (int32_t s = 1; s < count; s++) {
        const char *source = sources[s] + offset;
        UNROLL
        for (int k = 0; k < at_once; k++)
            found[k] = extreme_of(type, greatest, found[k], load_lanes(type, source + k * size));
    }
    UNROLL
    for (int k = 0; k < at_once; k++)
        store_lanes(type, to + offset + k * size, found[k]);
}

PXF_INLINE void join(pxf_type type, bool greatest, char *to, const char *const sources[], int32_t count, int64_t bytes,
                     uintptr_t ahead) {
    if (bytes < lanes_bytes(type)) {
        NARROWER(extreme_kernels).of[type][greatest].join(to, sources, count, bytes, ahead);
        return;
    }
    const int64_t stride = JOINED_AT_ONCE * lanes_bytes(type);
    int64_t i = 0;
    for (; i + stride <= bytes; i += stride) {
        UNROLL
        for (int64_t line = 0; line < stride; line += PXF_CACHE_LINE)
            fetch_soon(ahead, i + line);
        join_some(type, greatest, to, sources, count, i, JOINED_AT_ONCE);
    }
    UNROLL
    for (int at_once = JOINED_AT_ONCE / 2; at_once > 0; at_once /= 2) {
        const int64_t part = at_once * lanes_bytes(type);
        if (i + part > bytes)
            continue;
        for (int64_t line = 0; line < part; line += PXF_CACHE_LINE)
            fetch_soon(ahead, i + line);
        join_some(type, greatest, to, sources, count, i, at_once);
        i += part;
    }
    if (i < bytes)
        join_some(type, greatest, to, sources, count, bytes - lanes_bytes(type), 1);
}

PXF_INLINE void step_at(pxf_type type, bool greatest, const pxf_extreme_step *rows, int64_t i) {
    const lanes line = load_lanes(type, rows->line + i);
    const lanes running = extreme_of(type, greatest, line, load_lanes(type, rows->so_far + i));
    const lanes whole = extreme_of(type, greatest, running, load_lanes(type, rows->rest + i));
    store_lanes(type, rows->kept + i, line);
    store_lanes(type, rows->running + i, running);
    store_lanes(type, rows->whole + i, whole);
}

PXF_INLINE void take_step(pxf_type type, bool greatest, const pxf_extreme_step *step, int64_t bytes, uintptr_t ahead) {
    const int64_t size = lanes_bytes(type);
    if (bytes < size) {
        NARROWER(extreme_kernels).of[type][greatest].step(step, bytes, ahead);
        return;
    }
    const pxf_extreme_step rows = *step;
    int64_t i = 0;
    for (; i + 2 * size <= bytes; i += 2 * size) {
        for (int64_t line = 0; line < 2 * size; line += PXF_CACHE_LINE)
            fetch_soon(ahead, i + line);
        step_at(type, greatest, &rows, i);
        step_at(type, greatest, &rows, i + size);
    }
    for (; i < bytes; i += size)
        step_at(type, greatest, &rows, pxf_min(i, bytes - size));
}

/* Keys have NaNs at both ends. This rotates them, so that all lie at the end that wins. */
PXF_INLINE uint32_t key_rotation(bool greatest) {
    return greatest ? -PXF_NAN_KEYS : PXF_NAN_KEYS;
}

PXF_INLINE lanes load_key(pxf_type type, bool greatest, const char *from) {
    return type == PXF_F32 ? add_to_keys(keys_with_nans(load_lanes_once(type, from)), key_rotation(greatest))
                           : load_lanes(type, from);
}

/* Going down, the extremes of the window's rows stay in registers. A cross takes the centres of the outer two. */
PXF_INLINE void walk_square(pxf_type type, bool greatest, int side, bool is_cross, const pxf_row_group *job) {
    const int64_t bytes = job->bytes, pixel_bytes = job->pixel_bytes;
    const int lines = job->rows + side - 1;
    for (int64_t i = 0; i < bytes; i = next_offset(type, i, bytes)) {
        lanes rows[PXF_LARGEST_SMALL_SIDE], centres[PXF_LARGEST_SMALL_SIDE];
        UNROLL
        for (int y = 0; y < PXF_MOST_GROUP_ROWS + side - 1; y++) {
            if (y == lines)
                break;
            const char *line = job->lines[y] + i;
            lanes row = centres[y % side] = load_key(type, greatest, line + side / 2 * pixel_bytes);
            UNROLL
            for (int k = 0; k < side; k++)
                if (k != side / 2)
                    row = extreme_of(type, greatest, row, load_key(type, greatest, line + k * pixel_bytes));
            rows[y % side] = row;
            if (y < side - 1)
                continue;
            lanes found = rows[(y - side / 2) % side];
            UNROLL
            for (int k = 0; k < side; k++)
                if (k != side / 2)
                    found = extreme_of(type, greatest, found, (is_cross ? centres : rows)[(y - k) % side]);
            fetch_next(type, job, y - side + 1, i);
            store_lanes(type, job->results[y - side + 1] + i,
                        type == PXF_F32 ? bits_of(add_to_keys(found, -key_rotation(greatest))) : found);
        }
    }
}

PXF_INLINE void small_extremes(pxf_type type, bool greatest, const pxf_row_group *job) {
    if (job->bytes < lanes_bytes(type))
        NARROWER(extreme_kernels).of[type][greatest].small(job);
    else if (job->is_cross)
        walk_square(type, greatest, 3, true, job);
    else if (job->width == 3)
        walk_square(type, greatest, 3, false, job);
    else if (job->width == 5 || type == PXF_F32)
        walk_square(type, greatest, 5, false, job);
    else
        walk_square(type, greatest, 7, false, job);
}

#define DEFINE_EXTREME(name, type, greatest)                                                                        \
    static void join_##name(char *to, const char *const sources[], int32_t count, int64_t bytes, uintptr_t ahead) { \
        join(type, greatest, to, sources, count, bytes, ahead);                                                     \
    }                                                                                                               \
    static void step_##name(const pxf_extreme_step *step, int64_t bytes, uintptr_t ahead) {                         \
        take_step(type, greatest, step, bytes, ahead);                                                              \
    }                                                                                                               \
    static void small_##name(const pxf_row_group *job) {                                                            \
        small_extremes(type, greatest, job);                                                                        \
    }

DEFINE_EXTREME(least_u8, PXF_U8, false)
DEFINE_EXTREME(least_u16, PXF_U16, false)
DEFINE_EXTREME(least_f32, PXF_F32, false)
DEFINE_EXTREME(greatest_u8, PXF_U8, true)
DEFINE_EXTREME(greatest_u16, PXF_U16, true)
DEFINE_EXTREME(greatest_f32, PXF_F32, true)

#define KERNELS(name) \
    { join_##name, step_##name, small_##name }
const pxf_extreme_kernels OF_SET(extreme_kernels) = {{{KERNELS(least_u8), KERNELS(greatest_u8)},
                                                      {KERNELS(least_u16), KERNELS(greatest_u16)},
                                                      {KERNELS(least_f32), KERNELS(greatest_f32)}}};
