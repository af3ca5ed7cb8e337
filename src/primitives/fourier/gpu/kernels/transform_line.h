/* A thread's view of the line that it helps to transform.
 *
 * The rows' or the columns' file follows this one and says where lines come from and go to. A line's samples are in
 * natural order, and move between memory and registers: read_samples, write_samples. Its frequencies are
 * digit-reversed, and move between memory and the line's places: load_frequencies, store_frequencies. FROM_SAMPLES and
 * TO_SAMPLES say which two of those a sweep has. */

#define TABLE(type, at) ((GLOBAL const type *)(t->constants + (at)))

/* Runs over a line's `count` numbers, AT_ONCE to a thread at a time. A body loads for all of them, at
 * NUMBER_OR_LAST(k), before it uses any, so that the loads are in flight together. */
#define FOR_BATCHES(count) \
    NO_UNROLL              \
    for (int done = 0, batch = t->lane, end = (count); done < end; done += AT_ONCE * t->lanes, batch = done + t->lane)
#define FOR_BATCH(k) \
    UNROLL           \
    for (int k = 0; k < AT_ONCE; k++)
#define NUMBER(k) (batch + (k)*t->lanes)
#define NUMBER_OR_LAST(k) min(NUMBER(k), end - 1)

/* Evenly spaced numbers of a line. In an UNROLLED kernel they are a butterfly's; otherwise they are a batch, and may
 * run past the end. */
typedef struct comb {
    int first, stride;
} comb;

#define FOR_TEETH(q, count) \
    UNROLL                  \
    for (int q = 0; q < (count); q++)

PXF_INLINE bool has_tooth(comb at, int q, int end) {
    return UNROLLED || at.first + q * at.stride < end;
}

PXF_INLINE int tooth_or_last(comb at, int q, int end) {
    return has_tooth(at, q, end) ? at.first + q * at.stride : end - 1;
}

/* A block's lines are interleaved, in local memory and among its threads. `lanes` threads share each. */
typedef struct transform {
    const pxf_kernel_arguments *a;
    const pxf_transform_plan *plan;
    GLOBAL const u8 *constants;
    transform_images images;
    LOCAL complex_number *near;
    GLOBAL complex_number *far;
    LOCAL u32 *largest; /* the bits of the largest finite value that a SPECTRUM has stored from this line */
    int lane, lanes;
} transform;

PXF_INLINE LOCAL complex_number *near_place(const transform *t, int place) {
    return t->near + (place + (place >> t->plan->skew_shift)) * t->plan->block_lines;
}

/* FAR is 1 in the kernels for lines that are too long for local memory. `first` is added to a far place only. */
PXF_INLINE complex_number get(const transform *t, bool far, int first, int place) {
    return FAR && far ? t->far[first + place] : *near_place(t, place);
}

PXF_INLINE void put(const transform *t, bool far, int first, int place, complex_number value) {
    if (FAR && far)
        t->far[first + place] = value;
    else
        *near_place(t, place) = value;
}

/* A place in the whole line. */
PXF_INLINE complex_number get_own(const transform *t, int place) {
    return get(t, true, 0, place);
}

PXF_INLINE void put_own(const transform *t, int place, complex_number value) {
    put(t, true, 0, place, value);
}
