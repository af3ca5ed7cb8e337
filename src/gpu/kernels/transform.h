/* The steps that all transforms of lines share.
 *
 * Butterflies work in place: decimation in frequency takes a line in natural order and leaves it digit-reversed, and
 * decimation in time goes the other way. A filter multiplies between the two, so nothing is ever reordered, a line
 * needs no second buffer, and a thread holds one butterfly at a time whatever the length. Both are forward transforms;
 * an inverse one is a forward one between two conjugations. */

#define TABLE(type, at) ((GLOBAL const type *)(t->constants + (at)))

/* Runs over a line's `count` numbers, AT_ONCE to a thread at a time. A body loads for all of them, at
 * NUMBER_OR_LAST(k), before it uses any, so that the loads are in flight together. */
#define AT_ONCE 4
#define FOR_BATCHES(count) \
    NO_UNROLL              \
    for (int batch = t->lane, end = (count); batch < end; batch += AT_ONCE * t->lanes)
#define FOR_BATCH(k) \
    UNROLL           \
    for (int k = 0; k < AT_ONCE; k++)
#define NUMBER(k) (batch + (k)*t->lanes)
#define NUMBER_OR_LAST(k) min(NUMBER(k), end - 1)

/* A thread's view of its block's lines. 2^lane_shift threads share a line. */
typedef struct transform {
    GLOBAL const u8 *constants;
    const pxf_transform_plan *plan;
    LOCAL complex_number *near;
    GLOBAL complex_number *far;
    int skew_shift;
    int lane, lanes, line_start; /* the last is this thread's line's first place among those that are near */
} transform;

/* FAR is 1 in the kernels for lines that are too long for local memory. `first` is added to a far place only. */
PXF_INLINE complex_number get(const transform *t, bool far, int first, int place) {
    return FAR && far ? t->far[first + place] : t->near[place + (place >> t->skew_shift)];
}

PXF_INLINE void put(const transform *t, bool far, int first, int place, complex_number value) {
    if (FAR && far)
        t->far[first + place] = value;
    else
        t->near[place + (place >> t->skew_shift)] = value;
}

/* A place in this thread's own whole line. */
PXF_INLINE complex_number get_own(const transform *t, int place) {
    return get(t, true, 0, t->line_start + place);
}

PXF_INLINE void put_own(const transform *t, int place, complex_number value) {
    put(t, true, 0, t->line_start + place, value);
}

/* Multiplies v[q] by the q-th power of a root, given its 1st and 2nd in `low` and its 4th and 8th in `high`. */
PXF_INLINE void twiddle(complex_number *v, int radix, float4 low, float4 high) {
    complex_number powers[16];
    powers[1] = make_complex(low.x, low.y);
    powers[2] = make_complex(low.z, low.w);
    powers[4] = make_complex(high.x, high.y);
    powers[8] = make_complex(high.z, high.w);
    UNROLL
    for (int q = 1; q < radix; q++) {
        const int top_bit = q >= 8 ? 8 : (q >= 4 ? 4 : (q >= 2 ? 2 : 1));
        if (q != top_bit)
            powers[q] = times(powers[top_bit], powers[q - top_bit]);
        v[q] = times(v[q], powers[q]);
    }
}

PXF_INLINE void run_radix(const transform *t, const pxf_transform_step *step, int down, int across) {
    const int radix = down * across;
    NO_UNROLL
    for (int i = THREAD; i < step->count; i += THREADS) {
        const int j = (int)((u32)i % (u32)step->stride), place = (i - j) * radix + j;
        const float4 low = TABLE(float4, step->table_at)[2 * j], high = TABLE(float4, step->table_at)[2 * j + 1];
        const int near = place + (place >> t->skew_shift), far = step->first + place;
        complex_number v[16];
        UNROLL
        for (int q = 0; q < radix; q++)
            v[q] = FAR && step->flags & PXF_FROM_FAR ? t->far[far + q * step->stride]
                                                     : t->near[near + q * step->near_stride];
        if (step->flags & PXF_TWIDDLE_BEFORE)
            twiddle(v, radix, low, high);
        butterfly(v, down, across);
        if (step->flags & PXF_TWIDDLE_AFTER)
            twiddle(v, radix, low, high);
        UNROLL
        for (int q = 0; q < radix; q++) {
            if (FAR && step->flags & PXF_TO_FAR)
                t->far[far + q * step->stride] = v[q];
            else
                t->near[near + q * step->near_stride] = v[q];
        }
    }
}

/* The radices are those that gpu/transform_steps.c chooses from. */
PXF_INLINE void run_butterflies(const transform *t, const pxf_transform_step *step) {
#define RADIX(down, across)               \
    if (step->radix == (down) * (across)) \
    run_radix(t, step, down, across)
    RADIX(4, 4);
    RADIX(3, 5);
    RADIX(3, 4);
    RADIX(2, 5);
    RADIX(2, 4);
    RADIX(1, 5);
    RADIX(1, 4);
    RADIX(1, 3);
    RADIX(1, 2);
    if (FAR)
        RADIX(1, 1);
}

PXF_INLINE void run_multiply(const transform *t, const pxf_transform_step *step) {
    const float before = step->flags & PXF_CONJUGATE_BEFORE ? -1.0f : 1.0f;
    const float after = step->flags & PXF_CONJUGATE_AFTER ? -1.0f : 1.0f;
    const bool far = step->flags & PXF_FROM_FAR;
    const int within_table = min(step->count, step->table_length - step->first);
    FOR_BATCHES (within_table) {
        complex_number values[AT_ONCE], factors[AT_ONCE];
        FOR_BATCH (k) {
            factors[k] = TABLE(complex_number, step->table_at)[step->first + NUMBER_OR_LAST(k)];
            if (NUMBER(k) < end)
                values[k] = get(t, far, step->first, t->line_start + NUMBER(k));
        }
        FOR_BATCH (k) {
            if (NUMBER(k) >= end)
                continue;
            const complex_number product = times(make_complex(values[k].x, before * values[k].y), factors[k]);
            put(t, far, step->first, t->line_start + NUMBER(k), make_complex(product.x, after * product.y));
        }
    }
    NO_UNROLL
    for (int i = within_table + t->lane; i < step->count; i += t->lanes)
        put(t, far, step->first, t->line_start + i, make_complex(0.0f, 0.0f));
}
