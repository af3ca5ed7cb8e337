/* The steps of skew_math.h, with a launch for each. `taps` says which, so that they take one compilation. Each image
 * has a record in `work`, and if `anchor` is set the last step reports its angle to `target`. */

DEFINE_PROGRAM(load, LOAD)

#define LOAD_ITEMS (CHANNELS / LOAD_OUT_COUNT) /* in a pixel */
#define IS_FLOAT (SAMPLE_SIZE == 4)

typedef struct page {
    const pxf_kernel_view *view;
    const program_data *data;
    const pxf_skew_plan *plan;
    GLOBAL const u8 *first;
    GLOBAL pxf_skew_findings *findings;
    GLOBAL u32 *keys;
    GLOBAL u16 *levels;
    GLOBAL int *edges;
    GLOBAL i64 *scores;
} page;

PXF_INLINE void load_pixel(const page *p, int x, int y, u32 *samples) {
    u32 in[LOAD_ITEMS * LOAD_IN_COUNT];
    read_item(p->first + x * p->view->stride_x + y * p->view->stride_y, p->view->stride_channel, in,
              LOAD_ITEMS * LOAD_IN_COUNT, LOAD_IN_SIZE);
    UNROLL
    for (int i = 0; i < LOAD_ITEMS; i++)
        load_samples(p->data, in + i * LOAD_IN_COUNT, NO_SIDE(p->data), samples + i * LOAD_OUT_COUNT);
}

/* There are more samples than angles, whose scores start here. */
PXF_INLINE void take_sample(const page *p, int sample) {
    u32 samples[CHANNELS];
    load_pixel(p, pxf_skew_sample_place(p->plan, 0, sample), pxf_skew_sample_place(p->plan, 1, sample), samples);
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        p->keys[c * PXF_SKEW_SAMPLES + sample] = pxf_skew_key(samples[c], IS_FLOAT);
    for (int k = 0; p->plan->bands && sample < PXF_SKEW_ANGLES && k <= p->plan->bands; k++)
        p->scores[k * PXF_SKEW_ANGLES + sample] = 0;
}

/* A thread finds the rank of one key, and the one after the last of those finds the gain. */
PXF_INLINE void survey(const page *p, int item) {
    const int channel = item / PXF_SKEW_SAMPLES, own = item % PXF_SKEW_SAMPLES;
    if (item == CHANNELS * PXF_SKEW_SAMPLES)
        p->findings->gain = pxf_skew_gain(p->plan, p->keys, CHANNELS, IS_FLOAT);
    if (channel >= CHANNELS)
        return;
    GLOBAL const u32 *keys = p->keys + channel * PXF_SKEW_SAMPLES;
    int rank = 0;
    for (int i = 0; i < PXF_SKEW_SAMPLES; i++)
        rank += keys[i] < keys[own] || (keys[i] == keys[own] && i < own);
    if (rank == (PXF_SKEW_SAMPLES - 1) / 2)
        p->findings->paper[channel] = pxf_skew_sample_of(keys[own], IS_FLOAT);
}

PXF_INLINE void reduce(const page *p, int item) {
    const int factor = p->plan->factor, row = item / pxf_skew_width(p->plan), place = item % pxf_skew_width(p->plan);
    if (row >= p->plan->rows)
        return;
    float sum = 0.0f;
    NO_UNROLL
    for (int i = 0; i < factor; i++) {
        float columns[CHANNELS] = {0};
        NO_UNROLL
        for (int j = 0; j < factor; j++) {
            u32 samples[CHANNELS];
            load_pixel(p, place * factor + i, row * factor + j, samples);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                columns[c] += IS_FLOAT ? pxf_from_bits(samples[c]) : (float)samples[c];
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            sum += columns[c];
    }
    p->levels[item] = pxf_skew_level(sum, p->findings->gain);
}

PXF_INLINE void find_edge(const page *p, int item) {
    const int columns = max(p->plan->columns, 1), row = item / columns, column = item % columns;
    if (row >= p->plan->rows)
        return;
    int textures[PXF_SKEW_SPAN];
    UNROLL
    for (int k = 0; k < PXF_SKEW_SPAN; k++)
        textures[k] = pxf_skew_texture(p->plan, p->levels, column, row + k - 1);
    p->edges[column * p->plan->rows + row] = pxf_skew_edge(textures, column);
}

/* The thread's share of the lines at one angle. */
PXF_INLINE void score(const page *p, int angle) {
    const int rows = p->plan->rows, slope = pxf_skew_slope(angle), overhang = pxf_skew_overhang(p->plan, slope);
    i64 totals[PXF_SKEW_MOST_BANDS + 1] = {0};
    NO_UNROLL
    for (int line = THREAD - overhang; line < rows + overhang; line += THREADS) {
        int whole = 0;
        NO_UNROLL
        for (int band = 0, column = 0; band < p->plan->bands; band++) {
            int own = 0;
            for (const int end = pxf_skew_band_start(p->plan, band + 1); column < end; column++) {
                const int row = line + pxf_skew_drop(p->plan, slope, column);
                own += (u32)row < (u32)rows ? p->edges[column * rows + row] : 0;
            }
            totals[band + 1] += (i64)own * own;
            whole += own;
        }
        totals[0] += (i64)whole * whole;
    }
    for (int k = 0; rows > 0 && k <= p->plan->bands; k++)
        add_wide_atomically(p->scores + k * PXF_SKEW_ANGLES + angle, totals[k]);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);
    const pxf_skew_plan plan = *(GLOBAL const pxf_skew_plan *)(constants + PLAN_AT);
    const u32 image = BLOCK / a->blocks_across;
    const int block = (int)(BLOCK % a->blocks_across), item = block * THREADS + THREAD;
    GLOBAL u8 *record = work + image * plan.bytes;
    const page p = {&a->source,
                    &data,
                    &plan,
                    source + row_offset(&a->source, image, 0),
                    (GLOBAL pxf_skew_findings *)record,
                    (GLOBAL u32 *)(record + plan.samples_at),
                    (GLOBAL u16 *)(record + plan.levels_at),
                    (GLOBAL int *)(record + plan.edges_at),
                    (GLOBAL i64 *)(record + plan.scores_at)};
    if (a->taps == PXF_SKEW_SAMPLE) {
        take_sample(&p, item);
    } else if (a->taps == PXF_SKEW_SURVEY) {
        survey(&p, item);
    } else if (a->taps == PXF_SKEW_REDUCE) {
        reduce(&p, item);
    } else if (a->taps == PXF_SKEW_EDGES) {
        find_edge(&p, item);
    } else if (a->taps == PXF_SKEW_SCORE) {
        score(&p, block);
    } else if (item == 0) {
        const int angle = pxf_skew_decide(&plan, p.scores);
        p.findings->map = pxf_skew_map(&plan, angle);
        if (a->anchor)
            *(GLOBAL float *)(target + row_offset(&a->target, image, 0)) = pxf_skew_degrees(angle);
    }
}
