#include "primitives/fourier/gpu/transform_lines.h"

#include <math.h>

#include "core/memory.h"
#include "primitives/fourier/fourier_tables.h"
#include "primitives/point/gpu/program_source.h"

enum {
    /* Five interpreting blocks with this many near numbers fit in an H100's multiprocessor. Longer lines are still
     * worth keeping near up to two blocks, which make up for it with more threads. */
    USUAL_NEAR_PLACES = 5120,
    MOST_NEAR_PLACES = 12800,
    /* A smaller sweep takes no longer than its launch, so a kernel of its own would not repay the compiling. */
    UNROLLED_LENGTH = 16,
    UNROLLED_LINES = 64,
    UNROLLED_NUMBERS = 1 << 15,
    UNROLLED_PIECES = 4,
    RESIDENT_THREADS = 1024, /* of an unrolled kernel, which fits in 64 registers */
    WARP = 32,
    MOST_RESIDENT = 16
};

/* The kernel's butterflies. An interpreting kernel holds the code of all that it may need, so it has fewer. */
static const int32_t unrolled_radices[] = {20, 18, 16, 15, 12, 10, 9, 8, 6, 5, 4, 3, 2, 0};
static const int32_t interpreted_radices[] = {16, 15, 12, 10, 8, 5, 4, 3, 2, 0};

typedef struct stages {
    int32_t radices[PXF_MAX_FFT_STAGES / 2], count;
    double cost;
} stages;

/* In passes through local memory. The square favours radices of like size, which keep the same threads busy. */
static stages with_stage(stages list, int32_t radix) {
    list.radices[list.count++] = radix;
    list.cost += 1 + radix * radix / 4000.0;
    return list;
}

/* Completes `begun` with falling radices whose product is `length`, and keeps the result if it beats `best`. */
static void complete(const stages *begun, int32_t length, const int32_t *radices, stages *best) {
    if (length == 1 && begun->cost < best->cost)
        *best = *begun;
    for (; length > 1 && *radices && begun->cost + log(length) / log(*radices) < best->cost; radices++) {
        if (length % *radices == 0 && begun->count < PXF_MAX_FFT_STAGES / 2) {
            const stages longer = with_stage(*begun, *radices);
            complete(&longer, length / *radices, radices, best);
        }
    }
}

/* The stages of a piece, starting with the last. Its neighbouring threads are a radix apart, which is free of bank
 * conflicts if that is odd, or with the skew if it is 16. */
static stages near_stages(int32_t piece, const int32_t *radices) {
    stages best = {.cost = piece > 1 ? INFINITY : 0};
    for (const int32_t *last = radices; *last; last++) {
        stages begun = with_stage((stages){0}, *last);
        begun.cost += *last == 16 ? -0.001 : 0.15 * ((*last & -*last) - 1);
        if (piece % *last == 0)
            complete(&begun, piece / *last, radices, &best);
    }
    return best;
}

static pxf_line_plan split(pxf_line_plan line, int32_t piece) {
    const int32_t *radices = line.unrolled ? unrolled_radices : interpreted_radices;
    const stages near = near_stages(piece, radices);
    stages far = {.cost = INFINITY};
    complete(&(stages){0}, line.padded / piece, radices, &far);
    line.piece = piece;
    line.far_stages = far.count;
    for (int32_t i = 0; i < far.count; i++)
        line.radices[line.stage_count++] = far.radices[i];
    for (int32_t i = 1; i <= near.count; i++)
        line.radices[line.stage_count++] = near.radices[i % near.count];
    return line;
}

/* In passes over one number in local memory. A step also has a fixed cost, which small pieces pay more often. */
static double cost_of(const pxf_line_plan *line) {
    const double far_pass = 2.5, step_places = 1000;
    const int32_t near_count = line->stage_count - line->far_stages;
    const double far_passes = pxf_line_is_far(line) ? line->far_stages + 2 : 0;
    return line->padded * (near_count * (1 + step_places / line->piece) + far_passes * far_pass);
}

/* `line` has its lengths and no stages yet. */
static pxf_line_plan cheapest_split(pxf_line_plan line, int32_t near_places) {
    if (line.padded <= near_places)
        return split(line, line.padded);
    pxf_line_plan best = {0};
    /* Divisors of a smooth number are at most a factor of 5 apart. */
    for (int32_t piece = near_places; piece > near_places / 6; piece--) {
        if (line.padded % piece)
            continue;
        const pxf_line_plan tried = split(line, piece);
        if (!best.length || cost_of(&tried) < cost_of(&best))
            best = tried;
    }
    return best;
}

static pxf_line_plan interpreted_plan(int32_t length, int32_t near_places) {
    const bool smooth = pxf_smooth_length(length) == length;
    const int32_t least = smooth ? length : (int32_t)pxf_smooth_length(2 * (int64_t)length - 1);
    pxf_line_plan best = cheapest_split((pxf_line_plan){.length = length, .padded = least}, near_places);
    /* Bluestein's method takes any length from there up, and a longer one may need fewer stages. */
    for (int64_t padded = least; !smooth && (padded = pxf_smooth_length(padded + 1)) < least + least / 4;) {
        const pxf_line_plan line =
            cheapest_split((pxf_line_plan){.length = length, .padded = (int32_t)padded}, near_places);
        if (cost_of(&line) < cost_of(&best))
            best = line;
    }
    return best;
}

/* A near number takes 8.5 bytes with its share of the skew. */
static int32_t interpreted_places(int32_t local_bytes, int32_t most) {
    const int32_t other_locals = PXF_MAX_LOCAL_CONSTANT_BYTES + 1280;
    return (int32_t)pxf_min((local_bytes - other_locals) * 2 / 17 / 16 * 16, most);
}

/* Near places, those of the skew among them. */
static int32_t unrolled_room(const pxf_gpu_traits *traits, int32_t program_bytes) {
    const int32_t other_locals = program_bytes + 256;
    return ((int32_t)pxf_max(traits->local_bytes, traits->sized_local_bytes) - other_locals) /
           (int32_t)sizeof(pxf_complex);
}

static int32_t skewed_piece(const pxf_line_plan *line) {
    return line->piece + (line->piece >> pxf_line_skew_shift(line));
}

pxf_line_plan pxf_line_plan_of(const pxf_gpu_traits *traits, int32_t length, int64_t count, int32_t program_bytes) {
    if (length >= UNROLLED_LENGTH && count >= UNROLLED_LINES && count * length >= UNROLLED_NUMBERS &&
        pxf_smooth_length(length) == length) {
        const pxf_line_plan whole = {.length = length, .padded = length, .unrolled = true};
        const int32_t room = unrolled_room(traits, program_bytes);
        pxf_line_plan line = cheapest_split(whole, room);
        if (skewed_piece(&line) > room)
            line = cheapest_split(whole, room * 16 / 17);
        if (length <= UNROLLED_PIECES * line.piece)
            return line;
    }
    const pxf_line_plan usual = interpreted_plan(length, interpreted_places(traits->local_bytes, USUAL_NEAR_PLACES));
    if (!pxf_line_is_far(&usual) || !traits->sized_local_bytes)
        return usual;
    const pxf_line_plan wide =
        interpreted_plan(length, interpreted_places(traits->sized_local_bytes, MOST_NEAR_PLACES));
    return pxf_line_is_far(&wide) ? usual : wide;
}

/* Every stride but the last is then a multiple of 16, so a butterfly's places stay evenly spaced. */
int32_t pxf_line_skew_shift(const pxf_line_plan *line) {
    return line->stage_count && line->radices[line->stage_count - 1] == 16 ? 4 : 31;
}

int32_t pxf_line_digit_reversed(const pxf_line_plan *line, int32_t place) {
    int32_t frequency = 0;
    for (int32_t stage = line->stage_count - 1; stage >= 0; stage--) {
        frequency = frequency * line->radices[stage] + place % line->radices[stage];
        place /= line->radices[stage];
    }
    return frequency;
}

int32_t pxf_line_frequency(const pxf_line_plan *line, int32_t place) {
    return line->padded == line->length ? pxf_line_digit_reversed(line, place) : place;
}

int32_t pxf_line_place_of_visit(const pxf_line_plan *line, int32_t visit) {
    if (!line->unrolled)
        return visit;
    const int32_t radix = line->radices[line->stage_count - 1], butterflies = line->piece / radix;
    const int32_t within = visit % line->piece;
    return visit - within + within % butterflies * radix + within / butterflies;
}

static pxf_line_blocks interpreted_blocks(const pxf_gpu_traits *traits, const pxf_line_plan *line, int64_t most_lines) {
    const int32_t usual = interpreted_places(traits->local_bytes, USUAL_NEAR_PLACES);
    pxf_line_blocks blocks = {.lines = 1, .threads = PXF_MIN_THREADS, .most_places = usual + usual / 16, .resident = 5};
    if (pxf_line_is_far(line)) {
        blocks.resident = 4; /* these kernels need more registers */
    } else if (line->piece > usual) {
        blocks.threads *= 2;
        blocks.resident = 3;
    }
    while (2 * blocks.lines <= most_lines && 2 * (int64_t)blocks.lines * line->padded <= usual)
        blocks.lines *= 2;
    return blocks;
}

static int32_t widest_radix(const pxf_line_plan *line) {
    int32_t widest = 1;
    for (int32_t stage = 0; stage < line->stage_count; stage++)
        widest = (int32_t)pxf_max(widest, line->radices[stage]);
    return widest;
}

/* A thread has one of the widest butterflies where it can. It has more where that lets a second block into the
 * multiprocessor, to compute while the first waits for memory. */
static pxf_line_blocks unrolled_blocks(const pxf_gpu_traits *traits, const pxf_line_plan *line, int64_t most_lines,
                                       int32_t neighbours, int32_t room) {
    const int32_t butterflies = line->piece / widest_radix(line);
    const int32_t fitting = pxf_line_is_far(line) ? 1 : room / skewed_piece(line);
    pxf_line_blocks blocks = {.lines = neighbours <= fitting ? neighbours : 1};
    while (2 * blocks.lines * butterflies <= PXF_MIN_THREADS && 2 * blocks.lines <= pxf_min(most_lines, fitting))
        blocks.lines *= 2;
    blocks.most_places = blocks.lines * skewed_piece(line);

    /* CUDA keeps 1 KB of local memory for each block. OpenCL does not tell a multiprocessor's memory, and only
     * NVIDIA's devices are known to take larger blocks than the least. */
    const int64_t by_memory = traits->sized_local_bytes ? pxf_max(1, room / (blocks.most_places + 128)) : 4;
    const int32_t cuda_threads = by_memory > 1 ? RESIDENT_THREADS / 2 : RESIDENT_THREADS;
    const int32_t opencl_threads = traits->ptx ? 2 * PXF_MIN_THREADS : PXF_MIN_THREADS;
    const int32_t most_threads = traits->sized_local_bytes ? cuda_threads : opencl_threads;
    const int64_t rounds = pxf_divide_up(butterflies, most_threads / blocks.lines);
    blocks.threads = (int32_t)pxf_divide_up(butterflies, rounds) * blocks.lines;
    blocks.resident =
        (int32_t)pxf_min(pxf_min(RESIDENT_THREADS / pxf_round_up(blocks.threads, WARP), by_memory), MOST_RESIDENT);
    return blocks;
}

pxf_line_blocks pxf_line_blocks_of(const pxf_gpu_traits *traits, const pxf_line_plan *line, int64_t count,
                                   int32_t neighbours, int32_t program_bytes) {
    const int64_t most_lines = pxf_min(count / traits->compute_units, PXF_MAX_BLOCK_LINES);
    pxf_line_blocks blocks =
        line->unrolled ? unrolled_blocks(traits, line, most_lines, neighbours, unrolled_room(traits, program_bytes))
                       : interpreted_blocks(traits, line, most_lines);
    blocks.near_places = blocks.lines * skewed_piece(line);
    blocks.count = pxf_divide_up(count, blocks.lines);
    if (pxf_line_is_far(line))
        blocks.count = pxf_min(blocks.count, (int64_t)blocks.resident * traits->compute_units);
    return blocks;
}
