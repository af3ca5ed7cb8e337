/* The FIXED filter's two directions on vectors. kernels.h describes their paired order. */
#ifndef PXF_CPU_KERNELS_VECTOR_FIXED_H
#define PXF_CPU_KERNELS_VECTOR_FIXED_H

#include "cpu/kernels/vector_prefetch.h"

enum {
    /* A step takes two vectors from each of two places: the two lines, or the two halves of entries. */
    STEP_VECTORS = 4,
    MOST_UNROLLED_PAIRS = 10
};

/* What is known at compile time. With a `count` of pairs, loops are unrolled and weights stay in registers. */
typedef struct window_form {
    int count; /* or 0 */
    bool folds, is_listed;
} window_form;

/* A filter's taps and what they lie on. Pair k is at `list`[k] if the form is listed, else at `first` + k * `step`. Its
 * second place is `apart` bytes on. */
typedef struct pair_window {
    i16v weights[MOST_UNROLLED_PAIRS][2];
    u32v bias;
    i32v shift;
    const pxf_tap_pair *taps;
    char *const *list;
    const char *first, *starts[MOST_UNROLLED_PAIRS];
    int64_t count, step, apart;
} pair_window;

/* The first and the second result. Unsigned, as sums over the slack may overflow. */
typedef struct pair_sums {
    u32v of[2];
} pair_sums;

PXF_INLINE const char *start_of(window_form form, const pair_window *window, int64_t k) {
    return form.is_listed ? window->list[k] : window->first + k * window->step;
}

PXF_INLINE void set_taps(window_form form, pair_window *window, const pxf_fixed_taps *taps) {
    const bool folds = form.folds;
    window->count = taps->pair_count;
    window->taps = folds ? taps->folded : taps->pairs;
    window->bias = (u32v)splat_i32(folds ? 2 * taps->bias : taps->bias);
    window->shift = splat_i32(taps->shift + folds);
    UNROLL
    for (int k = 0; k < form.count; k++) {
        window->weights[k][0] = (i16v)load_splat(window->taps[k].even);
        window->weights[k][1] = (i16v)load_splat(window->taps[k].odd);
        window->starts[k] = start_of(form, window, k);
    }
}

PXF_INLINE u8v load_pairs(window_form form, const pair_window *window, int64_t k, int64_t at, int vector) {
    const char *start = form.count ? window->starts[k] : start_of(form, window, k);
    return load_once(start + (at + vector / 2 * window->apart) + vector % 2 * VECTOR_BYTES);
}

/* Adds pair k to the sums of `vectors` vectors from `first`. With its two values swapped, the pair that mirrors it has
 * the same weights in the folded sum and their negatives in the difference, so `mirrored` adds that one as well. */
PXF_INLINE void add_pair(window_form form, const pair_window *window, int64_t k, bool mirrored, int64_t at,
                         pair_sums sums[], int first, int vectors) {
    const i16v even = form.count ? window->weights[k][0] : (i16v)load_splat(window->taps[k].even);
    const i16v odd = form.count ? window->weights[k][1] : (i16v)load_splat(window->taps[k].odd);
    UNROLL
    for (int v = first; v < first + vectors; v++) {
        const u16v near = (u16v)load_pairs(form, window, k, at, v);
        u16v far = {0};
        if (mirrored)
            far = (u16v)shuffle(load_pairs(form, window, (form.count ? form.count : window->count) - 1 - k, at, v),
                                block_places() ^ 2);
        sums[v].of[0] = add_dot_pairs(sums[v].of[0], (i16v)(near + far), even);
        sums[v].of[1] = add_dot_pairs(sums[v].of[1], (i16v)(near - far), odd);
    }
}

PXF_INLINE void weigh_vectors(window_form form, const pair_window *window, int64_t at, pair_sums sums[], int first,
                              int vectors) {
    const bool folds = form.folds;
    const int64_t pairs = form.count ? form.count : window->count, count = folds ? pairs / 2 : pairs;
    UNROLL
    for (int v = first; v < first + vectors; v++)
        sums[v] = (pair_sums){{window->bias, folds ? (u32v){0} : window->bias}};
    if (form.count) {
        UNROLL
        for (int64_t k = 0; k < count; k++)
            add_pair(form, window, k, folds, at, sums, first, vectors);
    } else {
        for (int64_t k = 0; k < count; k++)
            add_pair(form, window, k, folds, at, sums, first, vectors);
    }
    if (folds && pairs % 2)
        add_pair(form, window, count, false, at, sums, first, vectors);
    UNROLL
    for (int v = first; v < first + vectors; v++) {
        const u32v a = sums[v].of[0], b = sums[v].of[1];
        sums[v].of[0] = (u32v)shift_right((i32v)(folds ? a + b : a), window->shift);
        sums[v].of[1] = (u32v)shift_right((i32v)(folds ? a - b : b), window->shift);
    }
}

/* A step's results, shifted. One vector at a time leaves registers for the weights; all at once share their loads. */
PXF_INLINE void weigh(window_form form, const pair_window *window, int64_t at, pair_sums sums[STEP_VECTORS]) {
    const int vectors = form.count ? 1 : STEP_VECTORS;
    UNROLL
    for (int first = 0; first < STEP_VECTORS; first += vectors)
        weigh_vectors(form, window, at, sums, first, vectors);
}

PXF_INLINE void sweep_rows(window_form form, const pxf_filter *filter, char *entry, void *const lines[2], int64_t count,
                           const pxf_upcoming *upcoming) {
    const int64_t half_bytes = filter->half_bytes;
    pair_window window;
    window.first = lines[0];
    window.step = 4 * (int64_t)filter->separable.window.shape.channels;
    window.apart = (char *)lines[1] - (char *)lines[0];
    set_taps(form, &window, &filter->row);
    prefetcher ahead = start_prefetching(upcoming, count, VECTOR_BYTES);
    for (int64_t at = 0; at < 2 * count; at += 2 * VECTOR_BYTES) {
        prefetch_share(&ahead);
        pair_sums middles[STEP_VECTORS];
        weigh(form, &window, at, middles);
        UNROLL
        for (int k = 0; k < STEP_VECTORS; k++) {
            const u32v upper = middles[k % 2].of[k / 2], lower = middles[2 + k % 2].of[k / 2];
            store(entry + k / 2 * half_bytes + at + k % 2 * VECTOR_BYTES,
                  (u8v)blend_even_odd((i16v)upper, (i16v)(lower << 16)));
        }
    }
}

PXF_INLINE u8v saturate_row(const pair_sums sums[STEP_VECTORS], int row) {
    const i16v even = pack_i16((i32v)sums[0].of[row], (i32v)sums[1].of[row]);
    const i16v odd = pack_i16((i32v)sums[2].of[row], (i32v)sums[3].of[row]);
    const u8v place = block_places();
    return order_halves(shuffle(pack_u8(even, odd), place / 2 + place % 2 * 8));
}

PXF_INLINE void sweep_columns(window_form form, const pxf_filter *filter, void *const results[2], char *const entries[],
                              int64_t count, const pxf_upcoming *upcoming) {
    pair_window window;
    window.list = entries;
    window.apart = filter->half_bytes;
    set_taps(form, &window, &filter->column);
    char *const rows[2] = {results[0], results[1]};
    prefetcher ahead = start_prefetching(upcoming, count, VECTOR_BYTES);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        prefetch_share(&ahead);
        pair_sums sums[STEP_VECTORS];
        weigh(form, &window, 2 * i, sums);
        const u8v upper = saturate_row(sums, 0), lower = saturate_row(sums, 1);
        if (i + VECTOR_BYTES > count) {
            memcpy(rows[0] + i, (const u8v[]){upper}, (size_t)(count - i));
            memcpy(rows[1] + i, (const u8v[]){lower}, (size_t)(count - i));
            return;
        }
        store(rows[0] + i, upper);
        store(rows[1] + i, lower);
    }
}

/* X(pairs, folded): the windows that get kernels of their own, then the rest. */
#define WINDOW_FORMS(X) X(2, 0) X(3, 0) X(4, 0) X(5, 1) X(6, 1) X(7, 1) X(8, 1) X(9, 1) X(10, 1) X(0, 0) X(0, 1)

#define DEFINE_FORM(pairs, folded)                                                                                  \
    static void rows_##pairs##_##folded(const pxf_filter *filter, char *entry, void *const lines[2], int64_t count, \
                                        const pxf_upcoming *upcoming) {                                             \
        sweep_rows((window_form){pairs, folded, false}, filter, entry, lines, count, upcoming);                     \
    }                                                                                                               \
    static void columns_##pairs##_##folded(const pxf_filter *filter, void *const results[2], char *const entries[], \
                                           int64_t count, const pxf_upcoming *upcoming) {                           \
        sweep_columns((window_form){pairs, folded, true}, filter, results, entries, count, upcoming);               \
    }
WINDOW_FORMS(DEFINE_FORM)

#define LIST_FORM(pairs, folded) [pairs][folded] = {NULL, rows_##pairs##_##folded, columns_##pairs##_##folded},

static const pxf_filter_kernels *kernels_for(const pxf_fixed_taps *taps) {
    static const pxf_filter_kernels forms[MOST_UNROLLED_PAIRS + 1][2] = {WINDOW_FORMS(LIST_FORM)};
    const bool folded = taps->folded != NULL;
    const bool has_own = taps->pair_count <= MOST_UNROLLED_PAIRS && forms[taps->pair_count][folded].rows;
    return &forms[has_own ? taps->pair_count : 0][folded];
}

static void rows_fixed(const pxf_filter *filter, char *entry, void *const lines[2], int64_t count,
                       const pxf_upcoming *upcoming) {
    kernels_for(&filter->row)->rows(filter, entry, lines, count, upcoming);
}

static void columns_fixed(const pxf_filter *filter, void *const results[2], char *const window[], int64_t count,
                          const pxf_upcoming *upcoming) {
    kernels_for(&filter->column)->columns(filter, results, window, count, upcoming);
}

#endif
