/* The steps that all transforms of lines share.
 *
 * Butterflies work in place: decimation in frequency takes a line in natural order and leaves it digit-reversed, and
 * decimation in time goes the other way. A filter multiplies between the two, so nothing is ever reordered, a line
 * needs no second buffer, and a thread holds one butterfly at a time whatever the length. Both are forward transforms;
 * an inverse one is a forward one between two conjugations. */

/* Multiplies v[q] by the q-th power of a root, given its 1st and 2nd in `low` and its 4th and 8th in `high`. */
PXF_INLINE void twiddle(complex_number *v, int radix, float4 low, float4 high) {
    complex_number powers[PXF_MAX_RADIX];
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

/* In an UNROLLED kernel the outermost stage meets the samples itself, and a filter's innermost stage runs in both
 * directions with the gain between, so neither goes through local memory. */
PXF_INLINE void run_radix(const transform *t, const pxf_transform_step *step, const located_line *line, int radix) {
    const bool reads = UNROLLED && step->flags & PXF_FROM_SAMPLES, writes = UNROLLED && step->flags & PXF_TO_SAMPLES;
    NO_UNROLL
    for (int done = 0; done < step->count; done += t->lanes) {
        const int i = done + t->lane;
        if (i >= step->count)
            break;
        const int j = UNROLLED && step->stride == step->count ? i : (int)((u32)i % (u32)step->stride);
        const comb at = {(i - j) * radix + j, step->stride};
        const float4 low = TABLE(float4, step->table_at)[j], high = TABLE(float4, step->table_at)[step->stride + j];
        LOCAL complex_number *near = near_place(t, at.first);
        GLOBAL complex_number *far = t->far + step->first + at.first;
        complex_number v[PXF_MAX_RADIX];
#if UNROLLED && FROM_SAMPLES
        if (reads)
            read_samples(t, line, at, radix, v);
#endif
        if (!reads)
            FOR_TEETH (q, radix)
                v[q] = FAR && step->flags & PXF_FROM_FAR ? far[q * step->stride] : near[q * step->near_stride];
        if (step->flags & PXF_TWIDDLE_BEFORE)
            twiddle(v, radix, low, high);
        butterfly(v, radix);
#if UNROLLED && FILTER
        if (step->flags & PXF_THERE_AND_BACK) {
            const comb gains = {step->first + i, step->count};
            apply_gains(t, line, gains, radix, v);
            butterfly(v, radix);
        }
#endif
        if (step->flags & PXF_TWIDDLE_AFTER)
            twiddle(v, radix, low, high);
#if UNROLLED && TO_SAMPLES
        if (writes)
            write_samples(t, line, at, radix, v);
#endif
        FOR_TEETH (q, radix) {
            if (FAR && step->flags & PXF_TO_FAR)
                far[q * step->stride] = v[q];
            else if (!writes)
                near[q * step->near_stride] = v[q];
        }
    }
}

PXF_INLINE void load_line(const transform *t, const located_line *line) {
#if !FROM_SAMPLES
    load_frequencies(t, line);
#elif !UNROLLED
    FOR_BATCHES (t->plan->length) {
        const comb at = {batch, t->lanes};
        complex_number v[AT_ONCE];
        read_samples(t, line, at, AT_ONCE, v);
        FOR_BATCH (k)
            if (NUMBER(k) < end)
                put_own(t, NUMBER(k), v[k]);
    }
#endif
}

PXF_INLINE void store_line(const transform *t, const located_line *line) {
#if !TO_SAMPLES
    store_frequencies(t, line);
#elif !UNROLLED
    FOR_BATCHES (t->plan->length) {
        const comb at = {batch, t->lanes};
        complex_number v[AT_ONCE];
        FOR_BATCH (k)
            v[k] = get_own(t, NUMBER_OR_LAST(k));
        write_samples(t, line, at, AT_ONCE, v);
    }
#endif
}

#if FILTER
PXF_INLINE void run_gain(const transform *t, const pxf_transform_step *step, const located_line *line) {
    const bool far = step->flags & PXF_FROM_FAR;
    FOR_BATCHES (UNROLLED ? 0 : step->count) {
        const comb gains = {step->first + batch, t->lanes};
        complex_number v[AT_ONCE];
        FOR_BATCH (k)
            v[k] = NUMBER(k) < end ? get(t, far, step->first, NUMBER(k)) : make_complex(0.0f, 0.0f);
        apply_gains(t, line, gains, AT_ONCE, v);
        FOR_BATCH (k)
            if (NUMBER(k) < end)
                put(t, far, step->first, NUMBER(k), v[k]);
    }
}
#endif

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
                values[k] = get(t, far, step->first, NUMBER(k));
        }
        FOR_BATCH (k) {
            if (NUMBER(k) >= end)
                continue;
            const complex_number product = times(make_complex(values[k].x, before * values[k].y), factors[k]);
            put(t, far, step->first, NUMBER(k), make_complex(product.x, after * product.y));
        }
    }
    NO_UNROLL
    for (int i = within_table + t->lane; i < step->count; i += t->lanes)
        put(t, far, step->first, i, make_complex(0.0f, 0.0f));
}
