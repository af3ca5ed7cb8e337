/* strip.cl with the work split between warps, for bytes that need no load program, on CUDA from compute capability 8.0.
 * Half of a block's threads only filter. Meanwhile the others, the COPIERS, bring the next steps in and take the last
 * one out. Neither waits out the other's latencies or needs the other's registers, and a step has one barrier.
 *
 * Rows are copied asynchronously, in aligned vectors, into a ring of RAW_STEPS. If they are aligned themselves the
 * filter reads that directly. Otherwise they land up to 15 bytes too far on, and are moved into one of two staged
 * buffers. */

#define STEP_BYTES (STEP_ROWS * STAGED_PITCH)

typedef struct block_memory {
    u8 raw[RAW_STEPS][STEP_BYTES], staged[2][STEP_BYTES], results[2][STEP_ROWS * RESULT_PITCH];
    u8 filter[FILTER_LOCAL_BYTES];
    u32 constants[LOCAL_CONSTANT_WORDS];
    strip_source from;
} block_memory;

static_assert(sizeof(block_memory) <= BLOCK_BYTES, "the host has counted too little");

/* Unlike BARRIER, this may stand at two places in the code. */
PXF_INLINE void meet_others(void) {
    asm volatile("barrier.sync 1;" ::: "memory");
}

PXF_INLINE void copy_vector(u8 *to, const u8 *from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(to)), "l"(from)
                 : "memory");
}

/* What copiers need of strip_source at each step. */
typedef struct copier {
    const u8 *first_row;
    int first_group, end_group;
} copier;

PXF_INLINE const u8 *row_of(const copier *own, const pxf_kernel_arguments *a, int y) {
    return own->first_row + (u32)y * a->source.stride_y;
}

PXF_INLINE void start_copies(const copier *own, const pxf_kernel_arguments *a, block_memory *memory, int step) {
    const int y = own_source_row(&memory->from, step);
    if (y >= 0) {
        /* This may read before the image, but only within the aligned vector that holds its first byte. */
        const int skew = (int)(size_t)row_of(own, a, y) & 15;
        const u8 *from = row_of(own, a, y) - skew;
        u8 *to = memory->raw[(u32)step % RAW_STEPS] + OWN_ROW * STAGED_PITCH;
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++) {
            /* The left margin comes last, so that the lanes of a round share a line of the cache. */
            const int next = STAGED_LEFT / 16 + i * ROW_LANES, lanes = LOAD_ROUNDS * ROW_LANES;
            const int group = next + ROW_LANES <= lanes ? next + OWN_LANE : (u32)(next + OWN_LANE) % lanes;
            if (group >= own->first_group && group < own->end_group)
                copy_vector(to + 16 * group, from + 16 * group);
        }
        /* measure_source has left room in the row for this one. */
        if (skew && OWN_LANE == 0 && own->end_group > own->first_group)
            copy_vector(to + 16 * own->end_group, from + 16 * own->end_group);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Groups that were not copied are staged again as loose items, or lie where no result depends on them. */
PXF_INLINE void align_copies(const copier *own, const pxf_kernel_arguments *a, block_memory *memory, int step) {
    const int skew = (int)(size_t)row_of(own, a, own_source_row(&memory->from, step)) & 15;
    const int first = OWN_ROW * STAGED_PITCH + 16 * OWN_LANE;
    const u8 *from = memory->raw[(u32)step % RAW_STEPS] + first + skew;
    u32 words[LOAD_ROUNDS][5];
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++)
        if (i * ROW_LANES + OWN_LANE < STAGED_GROUPS)
            read_group_local(from + 16 * i * ROW_LANES, words[i], 4, false, 8 * (skew % 4));
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++)
        if (i * ROW_LANES + OWN_LANE < STAGED_GROUPS)
            write_words_local(memory->staged[step & 1] + first + 16 * i * ROW_LANES, words[i], 4);
}

PXF_INLINE u8 *staged_step(block_memory *memory, bool direct, int step) {
    return direct ? memory->raw[(u32)step % RAW_STEPS] : memory->staged[step & 1];
}

PXF_INLINE void move_rows(const pxf_kernel_arguments *a, const strip *s, block_memory *memory, const program_data *data,
                          const u8 *source, const u8 *side, u8 *target, bool direct, int steps) {
    const strip_source *from = &memory->from;
    const copier own = {source + from->first_item_at, from->first_group, from->end_group};
    const bool has_loose_items = from->has_loose_items;
    strip_target to;
    measure_target(&to, a, target, s);
    NO_UNROLL
    for (int step = 1 - RAW_STEPS; step <= steps; step++) {
        if (step >= 0 && step < steps) {
            asm volatile("cp.async.wait_group %0;" ::"n"(RAW_STEPS - 2) : "memory");
            /* A row's lanes are in one warp. */
            __syncwarp();
            if (!direct)
                align_copies(&own, a, memory, step);
            if (has_loose_items) {
                __syncwarp();
                stage_items(from, a, source, data, staged_step(memory, direct, step) + OWN_ROW * STAGED_PITCH, step);
            }
        }
        if (step >= 0)
            meet_others();
        start_copies(&own, a, memory, step + RAW_STEPS - 1);
        store_step(&to, a, data, s, memory->results[~step & 1], side, target, step - 1);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    extern __shared__ uint4 shared[];
    block_memory *memory = (block_memory *)shared;
    const pxf_kernel_arguments *a = &arguments;

    strip s = own_strip(a);
    s.height = min(a->height - s.y, s.height);
    program_data data;
    prepare_source(&memory->from, a, source, &s);
    prepare_programs(&data, memory->constants, constants, &a->side);
    BARRIER();

    const int steps = (s.height + LAG_ROWS + STEP_ROWS - 1) / STEP_ROWS;
    const bool direct = memory->from.is_aligned;
    if (THREAD >= COPIERS) {
        move_rows(a, &s, memory, &data, source, side, target, direct, steps);
        return;
    }
    filter_state filter;
    prepare_filter(&filter, a, memory->filter, constants);
    NO_UNROLL
    for (int step = 0; step < steps; step++) {
        meet_others();
        filter_step(&filter, a, staged_step(memory, direct, step), memory->filter, memory->results[step & 1], step);
    }
    meet_others();
}
