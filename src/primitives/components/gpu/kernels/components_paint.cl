/* The last step: writes labels or a mask. A block has the same words as when roots were resolved. */

#define SAMPLE_BYTES (NUMBERS ? 4 : 1)
#define VECTOR_SAMPLES (16 / SAMPLE_BYTES)

PXF_INLINE u32 root_of(const pxf_kernel_arguments *a, const plane *in, u32 node) {
    return in->parents[slot_of(a, in->parents[slot_of(a, node)])];
}

PXF_INLINE u32 label_of(const plane *in, u32 root) {
    const u32 word = root / WORD_NODES, roots = in->roots[word];
    return in->totals[word / THREADS] + (roots >> WORD_NODES) + count_bits(roots & ((2U << root % WORD_NODES) - 1));
}

/* What the words of a block have become. */
typedef struct painting {
    i64 offsets[THREADS];
    u32 bits[THREADS], labels[NUMBERS ? THREADS * LOCAL_PITCH : 1];
    int pixels[THREADS];
} painting;

/* Four bytes of samples, from the pixel `first` of the word that thread `owner` has. */
PXF_INLINE u32 painted(LOCAL const painting *block, int owner, int first) {
    const u32 bits = block->bits[owner];
    if (NUMBERS)
        return bits >> first & 1 ? block->labels[owner * LOCAL_PITCH + node_at(bits, 1U << first)] : 0;
    return ((bits >> first & 15) * 0x00204081U & 0x01010101U) * 255;
}

PXF_INLINE void write_vectors(LOCAL const painting *block, GLOBAL u8 *target, int thread) {
    for (int i = thread * VECTOR_SAMPLES; i < THREADS * PXF_WORD_BITS; i += THREADS * VECTOR_SAMPLES) {
        const int owner = i / PXF_WORD_BITS, first = i % PXF_WORD_BITS;
        u32 words[4];
        UNROLL
        for (int k = 0; k < 4; k++)
            words[k] = painted(block, owner, first + k * 4 / SAMPLE_BYTES);
        if (first < block->pixels[owner])
            write_words_global(target + block->offsets[owner] + first * SAMPLE_BYTES, words, 4);
    }
}

PXF_INLINE void write_samples(LOCAL const painting *block, GLOBAL u8 *target, i64 stride_x, int thread) {
    const int pixel = thread % PXF_WORD_BITS;
    UNROLL_SOME
    for (int owner = thread / PXF_WORD_BITS; owner < THREADS; owner += THREADS / PXF_WORD_BITS)
        if (pixel < block->pixels[owner])
            write_sample_global(target + block->offsets[owner] + pixel * stride_x, SAMPLE_BYTES,
                                painted(block, owner, pixel));
}

/* Each thread finds what its word becomes. The block then writes them together, so that neighbours write neighbours. */
KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED painting block;
    const pxf_kernel_arguments *a = &arguments;
    const pxf_components_plan *plan = &a->own.components;
    const int thread = THREAD;
    const plane in = plane_of_block(a, work);
    const u32 word = in.block * THREADS + thread, row = word / plan->words, across = word % plan->words;
    const bool exists = word < plan->word_count;
    const u32 bits = exists ? in.bits[word] : 0;
    u32 chosen = 0;
    for (u32 starts = pxf_run_starts(bits, 0), k = 0; starts; starts &= starts - 1, k++) {
        const u32 root = root_of(a, &in, word * WORD_NODES + k);
        if (NUMBERS)
            block.labels[thread * LOCAL_PITCH + k] = label_of(&in, root);
        else if (in.weights[slot_of(a, root)] >= plan->least)
            chosen |= starts & (0 - starts);
    }
    block.bits[thread] = NUMBERS ? bits : pxf_runs_from(bits, chosen) ^ (plan->inverted ? ~0U : 0);
    block.pixels[thread] = exists ? pixels_in_word(a, across) : 0;
    block.offsets[thread] = word_offset(a, &a->target, &in, across, row % a->height, row / a->height);
    BARRIER();

    const i64 skew = (i64)(size_t)target | a->target.offset | a->target.stride_y | a->target.stride_batch;
    if (a->channels == 1 && a->target.stride_x == SAMPLE_BYTES && skew % 16 == 0 && a->width % VECTOR_SAMPLES == 0)
        write_vectors(&block, target, THREAD);
    else
        write_samples(&block, target, a->target.stride_x, THREAD);
}
