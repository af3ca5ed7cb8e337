/* A warp pass. A block loads the box of its tile into a patch in local memory, with the border rule and the load
 * program applied, and then interpolates from there without a check. Neighbouring threads take neighbouring pixels, and
 * each has COLUMNS of every ROW_STEP-th row. Results go STRAIGHT to the target, or through a tile in local memory. */

DEFINE_PROGRAM(load, LOAD)

/* An odd number of words, which spreads a column over the banks. */
#define TILE_PITCH ((TILE_WIDTH * PIXEL_BYTES + 3) / 8 * 8 + 4)
#define LOAD_ITEMS (CHANNELS / LOAD_OUT_COUNT) /* in a pixel */
#define SOURCE_REGISTERS (LOAD_ITEMS * IN_REGISTERS(LOAD))
#define PIXEL_REGISTERS REGISTERS(CHANNELS, SAMPLE_SIZE)
#define REGISTER_BYTES (PIXEL_BYTES / PIXEL_REGISTERS)
#define ACROSS (TILE_WIDTH < 32 ? TILE_WIDTH : 32)
#define COLUMNS (TILE_WIDTH / ACROSS)
#define ROW_STEP (THREADS / ACROSS)
#define TAPS_BYTES (TAPS * TAPS * PIXEL_BYTES)
/* The threads that have room for the taps of a pixel. */
#define TAKERS (PATCH_BYTES / TAPS_BYTES < THREADS ? PATCH_BYTES / TAPS_BYTES : THREADS)

#if TAPS * TAPS * CHANNELS <= 16
#define ROW_LOOP UNROLL_SOME
#else
#define ROW_LOOP NO_UNROLL
#endif

enum {
    FROM_PATCH,
    FROM_TAPS, /* the box is too large, or there is none */
    ALL_FILL
};

/* What one thread works out for the block. */
typedef struct tile_plan {
    pxf_warp_map map;
    tile place;         /* in the pass's part of the result */
    pxf_warp_box whole; /* the same, in all of it */
    pxf_warp_box box;
    pxf_warp_box copied; /* of the box: the part that comes in vectors */
    pxf_warp_cell cell;
    i64 source_at, side_at, target_at; /* of the image, and of the tile's first pixel in the other two */
    i64 copied_at;                     /* from the image's first pixel */
    int vectors, vector_rows;          /* in a row of that part, and the rows that the block takes at once */
    int inverse;                       /* of `vectors`, with 16 bits after the point */
    int way;
    int start, pitch; /* of the box in the patch */
} tile_plan;

typedef struct input {
    const pxf_kernel_arguments *a;
    const program_data *data;
    const pxf_warp_map *map;
    GLOBAL const u8 *first;
    GLOBAL const u32 *fill;
} input;

/* A byte lies at the same place within a vector of the patch as within one of the source, whatever the strides. Vectors
 * reach up to 15 bytes before the part that they copy and 30 after it, so that keeps away from the ends of rows. */
PXF_INLINE void plan_copy(const input *in, LOCAL tile_plan *plan) {
    const int before[2] = {15 / PIXEL_BYTES + 1, 0}, after[2] = {30 / PIXEL_BYTES + 1, 0};
    const bool copies = LOAD_IS_COPY && in->a->source_packed;
    const int stride = copies ? (int)in->a->source.stride_y & 15 : 0;
    int held[2];
    UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const int first = max(plan->box.first[axis], -PXF_WARP_FARTHEST) - in->map->held_first[axis];
        held[axis] = max(first, before[axis]);
        plan->copied.first[axis] = held[axis] - max(first, -PXF_WARP_FARTHEST / 2);
        plan->copied.length[axis] =
            max(min(max(first + plan->box.length[axis], 0), in->map->held_length[axis] - after[axis]) - held[axis], 0);
    }
    const i64 box_at = ((i64)plan->box.first[1] - in->map->held_first[1]) * in->a->source.stride_y +
                       ((i64)plan->box.first[0] - in->map->held_first[0]) * PIXEL_BYTES;
    plan->start = copies ? (int)(((size_t)in->first + box_at) & 15) : 0;
    plan->copied_at = held[1] * in->a->source.stride_y + (i64)held[0] * PIXEL_BYTES;
    const int lead = stride ? 15 : (plan->start + plan->copied.first[0] % 16 * PIXEL_BYTES) & 15;
    plan->vectors = (lead + plan->copied.length[0] * PIXEL_BYTES + 15) / 16;
    plan->inverse = 65536 / max(plan->vectors, 1) + 1;
    plan->vector_rows = THREADS * plan->inverse >> 16;
    plan->pitch = ((plan->box.length[0] * PIXEL_BYTES + (stride ? 45 : 30)) / 16 | 1) * 16 + stride;
    if (!copies || !plan->copied.length[0] || plan->vectors > THREADS)
        plan->copied.length[1] = 0;
}

/* Tiles are cut from the first pixel of the whole result, so the first of a part may be narrower or lower. */
PXF_INLINE void plan_tile(const input *in, tile t, LOCAL tile_plan *plan) {
    const pxf_kernel_arguments *a = in->a;
    const int x = t.x - (int)((u32)in->map->result_first[0] % TILE_WIDTH);
    const int y = t.y - (int)((u32)in->map->result_first[1] % TILE_HEIGHT);
    t.x = max(x, 0);
    t.y = max(y, 0);
    t.width = min(x + TILE_WIDTH, (int)a->width) - t.x;
    t.height = min(y + TILE_HEIGHT, a->height) - t.y;
    const pxf_warp_box whole = {{t.x + in->map->result_first[0], t.y + in->map->result_first[1]}, {t.width, t.height}};
    pxf_warp_cell cell = {{0}};
    plan->place = t;
    plan->whole = whole;
    plan->source_at = row_offset(&a->source, t.image, 0);
    plan->side_at = row_offset(&a->side, t.image, t.y) + t.x * a->side.stride_x;
    plan->target_at = row_offset(&a->target, t.image, t.y) + t.x * a->target.stride_x;
    plan->way = FROM_TAPS;
#if PROJECTIVE
    plan->cell = cell = pxf_warp_cell_at(in->map, whole.first[0], whole.first[1]);
    if (!cell.is_mild)
        return;
#endif
    pxf_warp_box box;
    pxf_warp_find_box(in->map, &cell, PROJECTIVE, TAPS, &whole, &box);
    plan->box = box;
    if (in->a->border == PXF_BORDER_CONSTANT && pxf_warp_misses(in->map, &box)) {
        plan->way = ALL_FILL;
    } else if (max(box.length[0], box.length[1]) < 1024) {
        plan_copy(in, plan);
        plan->way = plan->pitch * box.length[1] + 32 <= PATCH_BYTES ? FROM_PATCH : FROM_TAPS;
    }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
PXF_INLINE void start_copy(u8 *to, const u8 *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(to)), "l"(from));
}
#define finish_copies() asm volatile("cp.async.wait_all;" ::: "memory")
#else
PXF_INLINE void start_copy(LOCAL u8 *to, GLOBAL const u8 *from) {
    *(LOCAL uint4 *)to = *(GLOBAL const uint4 *)from;
}
#define finish_copies()
#endif

PXF_INLINE void copy_vectors(const input *in, LOCAL const tile_plan *plan, LOCAL u8 *patch) {
    const int rows = plan->copied.length[1], pitch = plan->pitch;
    if (rows == 0)
        return;
    const int step = plan->vector_rows, first = THREAD * plan->inverse >> 16;
    const int along = (THREAD - first * plan->vectors) * 16;
    int to = plan->start + (plan->copied.first[1] + first) * pitch + plan->copied.first[0] * PIXEL_BYTES + along;
    i64 from = plan->copied_at + first * in->a->source.stride_y + along;
    UNROLL_SOME
    for (int row = first < step ? first : rows; row < rows; row += step) {
        start_copy(patch + (to & -16), in->first + (from - (to & 15)));
        to += step * pitch;
        from += step * in->a->source.stride_y;
    }
    finish_copies();
}

/* Starts to read the input's pixel (x, y). False if it is the fill. */
PXF_INLINE bool read_pixel(const input *in, int x, int y, u32 *samples) {
    const int column = pxf_warp_held(in->map, 0, x, (pxf_border)in->a->border);
    const int row = pxf_warp_held(in->map, 1, y, (pxf_border)in->a->border);
    if ((column | row) >= 0)
        read_item(in->first + column * in->a->source.stride_x + row * in->a->source.stride_y,
                  in->a->source.stride_channel, samples, LOAD_ITEMS * LOAD_IN_COUNT, LOAD_IN_SIZE);
    return (column | row) >= 0;
}

PXF_INLINE void put_pixel(const input *in, const u32 *samples, bool is_read, LOCAL u8 *to) {
    u32 out[PIXEL_REGISTERS];
    UNROLL
    for (int i = 0; i < LOAD_ITEMS; i++)
        load_samples(in->data, samples + i * IN_REGISTERS(LOAD), NO_SIDE(in->data), out + i * OUT_REGISTERS(LOAD));
    UNROLL
    for (int c = 0; c < PIXEL_REGISTERS; c++)
        write_sample_local(to + c * REGISTER_BYTES, REGISTER_BYTES, is_read ? out[c] : in->fill[c]);
}

/* Every `step`-th pixel of a box from number `first` on, but for those that were copied. BATCH are in flight. */
PXF_INLINE void load_pixels(const input *in, pxf_warp_box box, pxf_warp_box copied, int first, int step, LOCAL u8 *to,
                            int pitch) {
    const int rows_on = step / box.length[0], columns_on = step % box.length[0];
    int y = first / box.length[0], x = first % box.length[0];
    NO_UNROLL
    while (y < box.length[1]) {
        u32 samples[BATCH][SOURCE_REGISTERS] = {{0}};
        int at[BATCH];
        bool is_read[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            const bool is_copied = (u32)(x - copied.first[0]) < (u32)copied.length[0] &&
                                   (u32)(y - copied.first[1]) < (u32)copied.length[1];
            at[i] = y < box.length[1] && !is_copied ? y * pitch + x * PIXEL_BYTES : -1;
            is_read[i] = at[i] >= 0 && read_pixel(in, box.first[0] + x, box.first[1] + y, samples[i]);
            x += columns_on;
            y += rows_on + (x >= box.length[0]);
            x -= x >= box.length[0] ? box.length[0] : 0;
        }
        UNROLL
        for (int i = 0; i < BATCH; i++)
            if (at[i] >= 0)
                put_pixel(in, samples[i], is_read[i], to + at[i]);
    }
}

/* Adds a row's two pixels, times their weights, to each channel's sum. */
PXF_INLINE void add_byte_row(LOCAL const u8 *left, u32 weights, int *sums) {
#if CHANNELS == 1 || CHANNELS > 4
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = dot2_low(weights, left[c] + left[c + CHANNELS] * 256U, sums[c]);
#else
    u32 words[3];
    read_group_local(left, words, (2 * CHANNELS + 3) / 4, false, shift_of_local(left));
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const u32 pairs = permute(words[0], words[1], 0x1100 + (c & 2) * 0x1111 + CHANNELS * 0x1010);
        sums[c] = c % 2 ? dot2_high(weights, pairs, sums[c]) : dot2_low(weights, pairs, sums[c]);
    }
#endif
}

PXF_INLINE u32 interpolate_floats(LOCAL const u8 *first, int pitch, int across, int down) {
    float lines[4] = {0}, values[4] = {0};
    UNROLL
    for (int j = 0; j < TAPS; j++) {
        UNROLL
        for (int i = 0; i < TAPS; i++) {
            const u32 sample = read_sample_local(first + j * pitch + i * PIXEL_BYTES, SAMPLE_SIZE);
            /* An integer in the low bits of 2^23 needs no conversion, which is slow. */
            values[i] = SAMPLE_SIZE == 4 ? pxf_from_bits(sample) : pxf_from_bits(sample | 0x4B000000U) - 8388608.0f;
        }
        lines[j] = pxf_warp_between(values, TAPS, across);
    }
    const float result = pxf_warp_between(lines, TAPS, down);
    return SAMPLE_SIZE == 4 ? pxf_bits(pxf_canonical(result)) : pxf_round(result, SAMPLE_SIZE == 1 ? 255.0f : 65535.0f);
}

/* The samples at position (x, y) from `first`. */
PXF_INLINE void interpolate(LOCAL const u8 *first, int pitch, u32 x, u32 y, u32 *samples) {
#if TAPS > 1
    const u32 across = x % PXF_WARP_ONE, down = y % PXF_WARP_ONE;
#endif
    first += (int)(y / PXF_WARP_ONE) * pitch + (int)(x / PXF_WARP_ONE) * PIXEL_BYTES;
#if TAPS == 2 && SAMPLE_SIZE == 1
    int sums[CHANNELS];
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = PXF_WARP_ONE / 2;
    add_byte_row(first, pxf_warp_byte_weights(across, down, 0), sums);
    add_byte_row(first + pitch, pxf_warp_byte_weights(across, down, 1), sums);
#endif
    UNROLL
    for (int c = 0; c < PIXEL_REGISTERS; c++) {
#if TAPS == 1
        samples[c] = read_sample_local(first + c * REGISTER_BYTES, REGISTER_BYTES);
        samples[c] = IS_F32 ? pxf_bits(pxf_canonical(pxf_from_bits(samples[c]))) : samples[c];
#elif TAPS == 2 && SAMPLE_SIZE == 1
        samples[c] = (u32)sums[c] >> PXF_WARP_BITS;
#else
        samples[c] = interpolate_floats(first + c * SAMPLE_SIZE, pitch, (int)across, (int)down);
#endif
    }
}

/* Where a pixel of the tile goes. */
typedef struct output {
    LOCAL u8 *pixels;
    GLOBAL const u8 *side;
    GLOBAL u8 *target;
} output;

PXF_INLINE output moved(const pxf_kernel_arguments *a, output out, int x, int y) {
    out.pixels += STRAIGHT ? 0 : y * TILE_PITCH + x * PIXEL_BYTES;
    out.side += y * a->side.stride_y + x * a->side.stride_x;
    out.target += y * a->target.stride_y + x * a->target.stride_x;
    return out;
}

PXF_INLINE void put_result(const input *in, output out, const u32 *samples) {
#if STRAIGHT
    const i64 stride = in->a->target.stride_channel;
    UNROLL
    for (int i = 0; i < STORE_ITEMS; i++) {
        u32 stored[OUT_REGISTERS(STORE)];
        store_samples(in->data, samples + i * IN_REGISTERS(STORE), out.side, stored);
        write_item(out.target + i * stride, stride, STORE_IS_COPY ? samples + i * IN_REGISTERS(STORE) : stored,
                   STORE_OUT_COUNT, STORE_OUT_SIZE);
    }
#else
    UNROLL
    for (int c = 0; c < PIXEL_REGISTERS; c++)
        write_sample_local(out.pixels + c * REGISTER_BYTES, REGISTER_BYTES, samples[c]);
#endif
}

/* Columns beyond the tile repeat its last. Only the low words of positions' parts matter, since the box is small. */
PXF_INLINE void run_from_patch(const input *in, LOCAL const tile_plan *plan, LOCAL const uint2 *row_parts,
                               LOCAL const u8 *patch, const output *out) {
    const pxf_warp_cell cell = plan->cell;
    const int pitch = plan->pitch, height = plan->whole.length[1], lane = THREAD % ACROSS;
    const float first_j = (float)(plan->whole.first[1] - cell.centre[1]);
    LOCAL const u8 *box = patch + plan->start;
    u32 starts[COLUMNS][2];
    output to[COLUMNS];
    float from_centre[COLUMNS];
    UNROLL
    for (int k = 0; k < COLUMNS; k++) {
        const int column = min(lane + k * ACROSS, plan->whole.length[0] - 1);
        to[k] = moved(in->a, *out, column, THREAD / ACROSS);
        const int x = plan->whole.first[0] + column;
        from_centre[k] = (float)(x - cell.centre[0]);
        UNROLL
        for (int axis = 0; axis < 2; axis++)
            starts[k][axis] = (u32)(PROJECTIVE ? cell.centre_position[axis] : pxf_warp_column_part(in->map, axis, x)) -
                              (u32)plan->box.first[axis] * PXF_WARP_ONE;
    }
    ROW_LOOP
    for (int y = THREAD / ACROSS; y < height; y += ROW_STEP) {
        const float j = first_j + (float)y;
        u32 samples[COLUMNS][PIXEL_REGISTERS];
        UNROLL
        for (int k = 0; k < COLUMNS; k++) {
            const u32 along = PROJECTIVE ? (u32)pxf_warp_from_centre(&cell, 0, from_centre[k], j) : row_parts[y].x;
            const u32 down = PROJECTIVE ? (u32)pxf_warp_from_centre(&cell, 1, from_centre[k], j) : row_parts[y].y;
            interpolate(box, pitch, starts[k][0] + along, starts[k][1] + down, samples[k]);
        }
        UNROLL
        for (int k = 0; k < COLUMNS; k++) {
            put_result(in, to[k], samples[k]);
            to[k] = moved(in->a, to[k], 0, ROW_STEP);
        }
    }
}

/* Each thread has a patch of its own, for one pixel at a time. */
PXF_INLINE void run_from_taps(const input *in, LOCAL const tile_plan *plan, LOCAL u8 *patch, const output *out) {
    const pxf_warp_cell cell = plan->cell;
    const pxf_warp_box whole = plan->whole, none = {{0, 0}, {0, 0}};
    LOCAL u8 *own = patch + min(THREAD, TAKERS - 1) * TAPS_BYTES;
    NO_UNROLL
    for (int i = THREAD; THREAD < TAKERS && i < TILE_WIDTH * whole.length[1]; i += TAKERS) {
        const int x = i % TILE_WIDTH, y = i / TILE_WIDTH;
        if (x >= whole.length[0])
            continue;
        const i64 along = pxf_warp_position(in->map, &cell, PROJECTIVE, 0, whole.first[0] + x, whole.first[1] + y);
        const i64 down = pxf_warp_position(in->map, &cell, PROJECTIVE, 1, whole.first[0] + x, whole.first[1] + y);
        const pxf_warp_box taps = {{(int)(along >> PXF_WARP_BITS), (int)(down >> PXF_WARP_BITS)}, {TAPS, TAPS}};
        load_pixels(in, taps, none, 0, 1, own, TAPS * PIXEL_BYTES);
        u32 samples[PIXEL_REGISTERS];
        interpolate(own, TAPS * PIXEL_BYTES, (u32)along % PXF_WARP_ONE, (u32)down % PXF_WARP_ONE, samples);
        put_result(in, moved(in->a, *out, x, y), samples);
    }
}

PXF_INLINE void fill_tile(const input *in, LOCAL const tile_plan *plan, const output *out) {
    u32 samples[PIXEL_REGISTERS];
    UNROLL
    for (int c = 0; c < PIXEL_REGISTERS; c++)
        samples[c] = in->fill[c];
    const int step = THREADS / TILE_WIDTH, height = plan->place.height;
    output to = moved(in->a, *out, min(THREAD % TILE_WIDTH, plan->place.width - 1), THREAD / TILE_WIDTH);
    ROW_LOOP
    for (int y = THREAD / TILE_WIDTH; y < height; y += step, to = moved(in->a, to, 0, step))
        put_result(in, to, samples);
}

/* With FINDS_SKEW, skew.cl has left each image's map and fill in a record of `start` bytes. */
#if FINDS_SKEW
#define FINDINGS(image) ((GLOBAL const pxf_skew_findings *)(work + (image)*a->start))
#define MAP_OF(image) (FINDINGS(image)->map)
#define FILL_OF(image) (FINDINGS(image)->paper)
#else
#define MAP_OF(image) (*(GLOBAL const pxf_warp_map *)(constants + MAP_AT))
#define FILL_OF(image) ((GLOBAL const u32 *)(constants + FILL_AT))
#endif

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED u32 tile_words[STRAIGHT ? 1 : TILE_HEIGHT * TILE_PITCH / 4];
    SHARED uint4 patch_vectors[PATCH_BYTES / 16 + 1];
    SHARED uint2 row_parts[TILE_HEIGHT];
    SHARED tile_plan plan;
    LOCAL u8 *patch = (LOCAL u8 *)patch_vectors;
    const pxf_kernel_arguments *a = &arguments;
    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);
    pxf_warp_map map; /* read anew after each barrier, so that it holds no registers */
    input in = {a, &data, &map};
    if (THREAD == 0) {
        const tile t = tile_of_block(a, TILE_WIDTH, TILE_HEIGHT);
        plan.map = map = MAP_OF(t.image);
        in.first = source + row_offset(&a->source, t.image, 0);
        plan_tile(&in, t, &plan);
    }
    BARRIER();

    const int way = plan.way;
    const output out = {(LOCAL u8 *)tile_words, side + plan.side_at, target + plan.target_at};
    in.fill = FILL_OF(plan.place.image);
    map = plan.map;
    in.first = source + plan.source_at;
    if (!PROJECTIVE && THREAD < plan.place.height)
        row_parts[THREAD] = MAKE_UINT2((u32)pxf_warp_row_part(&map, 0, plan.whole.first[1] + THREAD),
                                       (u32)pxf_warp_row_part(&map, 1, plan.whole.first[1] + THREAD));
    if (way == FROM_PATCH)
        copy_vectors(&in, &plan, patch);
    BARRIER();
    map = plan.map;
    if (way == FROM_PATCH && (plan.copied.length[0] < plan.box.length[0] || plan.copied.length[1] < plan.box.length[1]))
        load_pixels(&in, plan.box, plan.copied, THREAD, THREADS, patch + plan.start, plan.pitch);
    BARRIER();

    map = plan.map;
    if (way == FROM_PATCH)
        run_from_patch(&in, &plan, row_parts, patch, &out);
    else if (way == FROM_TAPS)
        run_from_taps(&in, &plan, patch, &out);
    else
        fill_tile(&in, &plan, &out);
#if !STRAIGHT
    BARRIER();
    const tile t = plan.place;
    store_tile(a, &data, &t, out.pixels, TILE_PITCH, side, target);
#endif
}
