/* Reversing and transposing small pixels on vectors. A block holds as many whole pixels as fit. Where they do not fill
 * it, its loads and stores run into the pixels that follow, so a few at the end are left to narrower code. */
#ifndef PXF_CPU_GEOMETRY_VECTOR_MOVES_H
#define PXF_CPU_GEOMETRY_VECTOR_MOVES_H

#include "cpu/geometry/kernels.h"

enum {
    LARGEST_SHUFFLED_PIXEL = BLOCK_BYTES / 2
};

/* Gives how many pixels of `to` it has filled. */
PXF_INLINE int64_t reverse_blocks(uint8_t size, char *to, const char *from, int64_t count) {
    const uint8_t pixels = BLOCK_BYTES / size, used = pixels * size, spare = BLOCK_BYTES - used;
    const u8v place = block_places(), order = (uint8_t)(BLOCK_BYTES - size) - place / size * size + place % size;
    int64_t done = 0;
    for (; (count - done - BLOCKS * pixels) * size >= spare; done += BLOCKS * pixels)
        store_blocks(to + done * size, used,
                     shuffle(load_blocks(from + (count - done) * size - BLOCK_BYTES, -used), order));
    return done;
}

static void reverse(char *to, const char *from, int64_t pixel_bytes, int64_t count) {
    int64_t done = 0;
    if (pixel_bytes <= LARGEST_SHUFFLED_PIXEL)
        PXF_WITH_PIXEL_SIZE(size, pixel_bytes, done = reverse_blocks((uint8_t)size, to, from, count))
    if (done < count)
        NARROWER(geometry_kernels).reverse(to + done * pixel_bytes, from, pixel_bytes, count - done);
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
    NARROWER(geometry_kernels).transpose(&job);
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
    else
        NARROWER(geometry_kernels).transpose(job);
}

#endif
