/* The FIXED filter's two directions on vectors. kernels.h describes their paired order. */
#ifndef PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_FIXED_H
#define PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_FIXED_H

#include "backends/cpu/kernels/vector_prefetch.h"
#include "primitives/separable/cpu/kernels.h"

enum {
    /* A step takes two vectors from each of two places: the two lines, or the two halves of entries. */
    STEP_VECTORS = 4,
    MOST_UNROLLED_PAIRS = 10
};

typedef enum pair_source {
    LINES,
    BYTES,
    ENTRIES
} pair_source;

/* What is known at compile time. With a `count` of pairs, loops are unrolled and weights stay in registers. */
typedef struct window_form {
    int count; /* or 0 */
    bool folds;
    pair_source source;
    bool has_bias;
} window_form;

/* A filter's taps and what they lie on. Pair k is at `list`[k] in entries, else at `first` + k * `step`. Its
 * second place is `apart` bytes on, and a second vector `next` bytes, and the next step's entries `ahead` bytes. */
typedef struct pair_window {
    i16v weights[MOST_UNROLLED_PAIRS][2];
    u32v bias;
    i32v shift;
    const pxf_tap_pair *taps;
    char *const *list;
    const char *first, *starts[MOST_UNROLLED_PAIRS];
    int64_t count, step, apart, next, ahead;
} pair_window;

/* The first and the second result. Unsigned, as sums over the slack may overflow. */
typedef struct pair_sums {
    u32v of[2];
} pair_sums;

PXF_INLINE const char *start_of(window_form form, const pair_window *window, int64_t k) {
    return form.source == ENTRIES ? window->list[k] : window->first + k * window->step;
}

PXF_INLINE void set_taps(window_form form, pair_window *window, const pxf_fixed_taps *taps) {
    const bool folds = form.folds;
    window->count = taps->pair_count;
    window->taps = folds ? taps->folded : taps->pairs;
    window->bias = (u32v)splat_i32(form.has_bias ? taps->bias * (1 + folds) : 0);
    window->shift = splat_i32(taps->shift + folds);
    UNROLL
    for (int k = 0; k < form.count; k++) {
        window->weights[k][0] = (i16v)load_splat(window->taps[k].even);
        window->weights[k][1] = (i16v)load_splat(window->taps[k].odd);
        window->starts[k] = start_of(form, window, k);
    }
}

PXF_INLINE u16v load_pairs(window_form form, const pair_window *window, int64_t k, bool swapped, int64_t at,
                           int vector) {
    const char *start = form.count ? window->starts[k] : start_of(form, window, k);
    const char *from = start + (at + vector / 2 * window->apart + vector % 2 * window->next);
    /* The hardware's prefetcher does not follow a long window from both of its ends. */
    if (form.source == ENTRIES && !form.count && vector % 2 * VECTOR_BYTES % PXF_CACHE_LINE == 0)
        __builtin_prefetch((const void *)((uintptr_t)from + window->ahead));
    if (form.source == BYTES)
        return (u16v)(swapped ? load_swapped_u8_as_i16(from) : load_u8_as_i16(from));
    return (u16v)(swapped ? shuffle(load_once(from), block_places() ^ 2) : load_once(from));
}

/* A sum starts from a value that others share, or from 0, so its first step is not in place. */
PXF_INLINE u32v add_products(bool is_first, u32v sum, i16v values, i16v weights) {
    return is_first ? sum + (u32v)dot_pairs(values, weights) : add_dot_pairs(sum, values, weights);
}

/* Adds pair k to the sums of `vectors` vectors from `first`. With its two values swapped, the pair that mirrors it has
 * the same weights in the folded sum and their negatives in the difference, so `mirrored` adds that one as well. */
PXF_INLINE void add_pair(window_form form, const pair_window *window, int64_t k, bool mirrored, int64_t at,
                         pair_sums sums[], int first, int vectors) {
    const i16v even = form.count ? window->weights[k][0] : (i16v)load_splat(window->taps[k].even);
    const i16v odd = form.count ? window->weights[k][1] : (i16v)load_splat(window->taps[k].odd);
    const bool is_first = __builtin_constant_p(k) && k == 0;
    UNROLL
    for (int v = first; v < first + vectors; v++) {
        const int64_t mirror = (form.count ? form.count : window->count) - 1 - k;
        const u16v near = load_pairs(form, window, k, false, at, v);
        const u16v far = mirrored ? load_pairs(form, window, mirror, true, at, v) : (u16v){0};
        sums[v].of[0] = add_products(is_first, sums[v].of[0], (i16v)(near + far), even);
        sums[v].of[1] = add_products(is_first, sums[v].of[1], (i16v)(near - far), odd);
    }
}

PXF_INLINE void apply_vectors(window_form form, const pair_window *window, int64_t at, pair_sums sums[], int first,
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
        add_pair(form, window, 0, folds, at, sums, first, vectors);
        for (int64_t k = 1; k < count; k++)
            add_pair(form, window, k, folds, at, sums, first, vectors);
    }
    if (folds && pairs % 2)
        add_pair(form, window, count, false, at, sums, first, vectors);
    UNROLL
    for (int v = first; v < first + vectors; v++)
        if (folds)
            sums[v] = (pair_sums){{sums[v].of[0] + sums[v].of[1], sums[v].of[0] - sums[v].of[1]}};
}

/* A step's sums. Two vectors at a time leave registers for the weights; all at once share their loads. */
PXF_INLINE void apply(window_form form, const pair_window *window, int64_t at, pair_sums sums[STEP_VECTORS]) {
    const int vectors = form.count ? 2 : STEP_VECTORS;
    UNROLL
    for (int first = 0; first < STEP_VECTORS; first += vectors)
        apply_vectors(form, window, at, sums, first, vectors);
}

PXF_INLINE i32v shifted(const pair_window *window, u32v sum) {
    return shift_right((i32v)sum, window->shift);
}

/* The unrolled forms are only for shifts that let one more take the lower intermediate value straight to its place. */
PXF_INLINE u8v pair_intermediates(window_form form, const pair_window *window, u32v upper, u32v lower) {
    const u32v placed = form.count ? lower << (u32v)(16 - window->shift) : (u32v)shifted(window, lower) << 16;
    return (u8v)blend_even_odd((i16v)shifted(window, upper), (i16v)placed);
}

PXF_INLINE void sweep_rows(window_form form, const pxf_arranged_filter *filter, char *entry, const void *const lines[2],
                           int64_t count, const pxf_upcoming *upcoming) {
    const int64_t weave_bytes = filter->weave_bytes, size = form.source == BYTES ? 1 : 2;
    pair_window window;
    window.first = lines[0];
    window.step = form.source == BYTES ? 2 : 4 * (int64_t)filter->separable.window.shape.channels;
    window.apart = (int64_t)((uintptr_t)lines[1] - (uintptr_t)lines[0]);
    window.next = size * VECTOR_BYTES / 2;
    set_taps(form, &window, &filter->row);
    prefetcher ahead = start_prefetching(upcoming, count, VECTOR_BYTES);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        prefetch_share(&ahead);
        pair_sums sums[STEP_VECTORS];
        apply(form, &window, size * i, sums);
        char *to = entry + pxf_woven(weave_bytes, 2 * i);
        UNROLL
        for (int k = 0; k < STEP_VECTORS; k++)
            store(to + k / 2 * PXF_CACHE_LINE + pxf_woven(weave_bytes, k % 2 * VECTOR_BYTES),
                  pair_intermediates(form, &window, sums[k % 2].of[k / 2], sums[2 + k % 2].of[k / 2]));
    }
}

PXF_INLINE u8v saturate_row(const pair_window *window, const pair_sums sums[STEP_VECTORS], int row) {
    const i16v even = pack_i16(shifted(window, sums[0].of[row]), shifted(window, sums[1].of[row]));
    const i16v odd = pack_i16(shifted(window, sums[2].of[row]), shifted(window, sums[3].of[row]));
    const u8v place = block_places();
    return order_halves(shuffle(pack_u8(even, odd), place / 2 + place % 2 * 8));
}

PXF_INLINE void sweep_columns(window_form form, const pxf_arranged_filter *filter, void *const results[2],
                              char *const entries[], int64_t count, const pxf_upcoming *upcoming) {
    pair_window window;
    window.list = entries;
    const int64_t weave_bytes = filter->weave_bytes;
    window.apart = PXF_CACHE_LINE;
    window.ahead = pxf_woven(weave_bytes, pxf_max(2 * VECTOR_BYTES, PXF_CACHE_LINE));
    window.next = pxf_woven(weave_bytes, VECTOR_BYTES);
    set_taps(form, &window, &filter->column);
    char *const rows[2] = {results[0], results[1]};
    prefetcher ahead = start_prefetching(upcoming, count, VECTOR_BYTES);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        prefetch_share(&ahead);
        pair_sums sums[STEP_VECTORS];
        apply(form, &window, pxf_woven(weave_bytes, 2 * i), sums);
        const u8v upper = saturate_row(&window, sums, 0), lower = saturate_row(&window, sums, 1);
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
    static void rows_##pairs##_##folded(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], \
                                        int64_t count, const pxf_upcoming *upcoming) {                              \
        if ((pairs) <= PXF_MOST_BYTE_PAIRS && filter->takes_samples)                                                \
            sweep_rows((window_form){pairs, folded, BYTES, true}, filter, entry, lines, count, upcoming);           \
        else                                                                                                        \
            sweep_rows((window_form){pairs, folded, LINES, true}, filter, entry, lines, count, upcoming);           \
    }                                                                                                               \
    static void columns_##pairs##_##folded(const pxf_arranged_filter *filter, void *const results[2],               \
                                           char *const entries[], int64_t count, const pxf_upcoming *upcoming) {    \
        if ((pairs) && !(folded) && !filter->column.bias)                                                           \
            sweep_columns((window_form){pairs, folded, ENTRIES, false}, filter, results, entries, count, upcoming); \
        else                                                                                                        \
            sweep_columns((window_form){pairs, folded, ENTRIES, true}, filter, results, entries, count, upcoming);  \
    }
WINDOW_FORMS(DEFINE_FORM)

#define LIST_FORM(pairs, folded) [pairs][folded] = {NULL, rows_##pairs##_##folded, columns_##pairs##_##folded},

static const pxf_filter_kernels *kernels_for(const pxf_fixed_taps *taps, bool may_unroll) {
    static const pxf_filter_kernels forms[MOST_UNROLLED_PAIRS + 1][2] = {WINDOW_FORMS(LIST_FORM)};
    const bool folded = taps->folded != NULL;
    const bool has_own = may_unroll && taps->pair_count <= MOST_UNROLLED_PAIRS && forms[taps->pair_count][folded].rows;
    return &forms[has_own ? taps->pair_count : 0][folded];
}

static void rows_fixed(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], int64_t count,
                       const pxf_upcoming *upcoming) {
    kernels_for(&filter->row, filter->row.shift < 16)->rows(filter, entry, lines, count, upcoming);
}

static void columns_fixed(const pxf_arranged_filter *filter, void *const results[2], char *const window[],
                          int64_t count, const pxf_upcoming *upcoming) {
    kernels_for(&filter->column, true)->columns(filter, results, window, count, upcoming);
}

#endif
