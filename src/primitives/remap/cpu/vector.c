/* Reversing and transposing small pixels on vectors. A block holds as many whole pixels as fit. Where they do not fill
 * it, its loads and stores run into the pixels that follow, so a few at the end are left to narrower code. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/remap/cpu/kernels.h"

/* The vector's worth of `to` from pixel `done` on. */
PXF_INLINE void reverse_step(uint8_t size, bool are_floats, char *to, const char *end, int64_t done) {
    const uint8_t used = BLOCK_BYTES / size * size;
    const u8v place = block_places(), order = (uint8_t)(BLOCK_BYTES - size) - place / size * size + place % size;
    u8v bytes = shuffle(load_blocks(end - done * size - BLOCK_BYTES, -used), order);
    if (are_floats)
        bytes = (u8v)canonical((f32v)bytes);
    if (used == BLOCK_BYTES)
        store(to + done * size, bytes);
    else
        store_blocks(to + done * size, used, bytes);
}

/* Gives how many pixels of `to` it has filled. The last step may overlap the one before it. */
PXF_INLINE int64_t reverse_blocks(uint8_t size, bool are_floats, char *to, const char *from, int64_t count) {
    const int64_t step = BLOCKS * (BLOCK_BYTES / size), last = count - step - (BLOCK_BYTES % size != 0);
    if (last < 0)
        return 0;
    for (int64_t done = 0; done < last; done += step)
        reverse_step(size, are_floats, to, from + count * size, done);
    reverse_step(size, are_floats, to, from + count * size, last);
    return last + step;
}

static void reverse(char *to, const char *from, int64_t pixel_bytes, bool are_floats, int64_t count) {
    int64_t done = 0;
    if (pixel_bytes <= BLOCK_BYTES)
        PXF_WITH_PIXEL_SIZE(size, pixel_bytes,
                            done = size % sizeof(float) == 0 && are_floats
                                       ? reverse_blocks((uint8_t)size, true, to, from, count)
                                       : reverse_blocks((uint8_t)size, false, to, from, count))
    if (!done)
        NARROWER(remap_kernels).reverse(to, from, pixel_bytes, are_floats, count);
    else if (done < count)
        pxf_plain_remap_kernels.reverse(to + done * pixel_bytes, from, pixel_bytes, are_floats, count - done);
}

/* `side` pixels of BLOCKS * `side` lines. Each is widened to a power of two on the way. */
PXF_INLINE void transpose_step(uint8_t size, int side, const pxf_transposition *job, int64_t line, int64_t pixel) {
    const uint8_t widened = (uint8_t)(BLOCK_BYTES / side);
    const u8v place = block_places();
    const char *from = job->from + line * job->from_step + pixel * size;
    char *to = job->to + pixel * job->to_step + line * size;
    u8v square[BLOCK_BYTES];
    UNROLL
    for (int k = 0; k < side; k++, from += job->from_step) {
        square[k] = load_blocks(from, side * job->from_step);
        if (size != widened)
            square[k] = shuffle(square[k], place / widened * size + place % widened);
    }
    transpose_blocks(side, square);
    UNROLL
    for (int k = 0; k < side; k++, to += job->to_step) {
        if (size == widened)
            store(to, square[k]);
        else
            store_blocks(to, side * size, shuffle(square[k], place / size * widened + place % size));
    }
}

/* The part of a job from a line and a pixel on, up to the same. */
PXF_INLINE void transpose_rest(pxf_transposition job, int64_t line, int64_t line_end, int64_t pixel) {
    if (line == line_end || pixel == job.length)
        return;
    job.from += line * job.from_step + pixel * job.pixel_bytes;
    job.to += pixel * job.to_step + line * job.pixel_bytes;
    job.lines = line_end - line;
    job.length -= pixel;
    NARROWER(remap_kernels).transpose(&job);
}

PXF_INLINE void transpose_sized(uint8_t size, int side, pxf_transposition job) {
    const int64_t overrun = (BLOCK_BYTES - side * size + size - 1) / size, step = BLOCKS * side;
    const int64_t lines = job.lines < overrun ? 0 : (job.lines - overrun) / step * step;
    const int64_t length = job.length < overrun ? 0 : (job.length - overrun) / side * side;
    for (int64_t line = 0; line < lines; line += step)
        for (int64_t pixel = 0; pixel < length; pixel += side)
            transpose_step(size, side, &job, line, pixel);
    transpose_rest(job, 0, lines, length);
    transpose_rest(job, lines, job.lines, 0);
}

static void transpose_pixels(const pxf_transposition *job) {
    if (job->pixel_bytes == 1)
        transpose_sized(1, BLOCK_BYTES, *job);
    else if (job->pixel_bytes == 2)
        transpose_sized(2, BLOCK_BYTES / 2, *job);
    else if (job->pixel_bytes == 3)
        transpose_sized(3, BLOCK_BYTES / 4, *job);
    else if (job->pixel_bytes == 4)
        transpose_sized(4, BLOCK_BYTES / 4, *job);
    else if (job->pixel_bytes == 8)
        transpose_sized(8, BLOCK_BYTES / 8, *job);
    else
        NARROWER(remap_kernels).transpose(job);
}

const pxf_remap_kernels OF_SET(remap_kernels) = {reverse, transpose_pixels};
