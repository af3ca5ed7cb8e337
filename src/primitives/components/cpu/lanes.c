/* The kernels on runs. A run has no record: its number is how many start before it, which is a count of bits. */
#include "backends/cpu/simd/set.h"

#include "primitives/components/cpu/kernels.h"

enum {
    MANY_RUNS = 8 /* in a word */
};

typedef enum joining {
    FIRST_IN_BAND,
    IN_BAND,
    ACROSS_BANDS
} joining;

PXF_INLINE uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

PXF_INLINE uint32_t count_runs(const uint64_t *bits, int64_t words) {
    uint32_t count = count_bits(pxf_run_starts(bits[0], 0));
    for (int64_t w = 1; w < words; w++)
        count += count_bits(pxf_run_starts(bits[w], bits[w - 1]));
    return count;
}

static uint32_t plant(const pxf_run_row *row, int64_t words) {
    const uint32_t first = row->first_run, count = count_runs(row->bits, words);
    uint32_t *parents = row->parents + first;
    for (size_t i = 0; i < count; i++)
        parents[i] = first + (uint32_t)i;
    return count;
}

/* Few runs are more than two steps from their root, and taking those without asking saves wrong guesses. */
PXF_INLINE uint32_t find_run(uint32_t *parents, uint32_t run) {
    uint32_t root = parents[parents[run]];
    while (parents[root] != root)
        root = parents[root] = parents[parents[root]];
    return root;
}

PXF_INLINE void unite_runs(uint32_t *parents, uint32_t a, uint32_t b) {
    const uint32_t one = find_run(parents, a), other = find_run(parents, b), first = one < other ? one : other;
    parents[one ^ other ^ first] = parents[a] = parents[b] = first;
}

static int64_t find_object(int64_t *objects, int64_t object) {
    while (objects[object] >= 0) {
        const int64_t parent = objects[object];
        if (objects[parent] >= 0)
            objects[object] = objects[parent];
        object = objects[object];
    }
    return object;
}

PXF_INLINE void unite_objects(int64_t *objects, int64_t a, int64_t b) {
    const int64_t one = find_object(objects, a), other = find_object(objects, b);
    const int64_t first = pxf_min(one, other), last = pxf_max(one, other);
    if (first == last)
        return;
    objects[first] -= pxf_as_root(objects[last]);
    objects[last] = first;
}

PXF_INLINE uint64_t bridged(const pxf_row_pair *pair, int64_t w) {
    uint64_t reaches[2];
    for (int k = 0; k < 2; k++)
        reaches[k] = pxf_run_reach(pair->bridges[k][w], w ? pair->bridges[k][w - 1] : 0, pair->diagonal);
    return pair->needs_both_bridges ? reaches[0] & reaches[1] : reaches[0] | reaches[1];
}

PXF_INLINE void copy_many(uint32_t *to, const uint32_t *from, uint32_t count) {
    for (uint32_t i = 0; i + MANY_RUNS < count; i += MANY_RUNS)
        memcpy(to + i, from + i, MANY_RUNS * sizeof *to);
    memcpy(to + count - MANY_RUNS, from + count - MANY_RUNS, MANY_RUNS * sizeof *to);
}

PXF_INLINE void join_rows(const pxf_row_pair *given, joining how, int64_t *objects) {
    const pxf_row_pair pair = *given;
    uint32_t *parents = pair.row.parents;
    uint32_t last = pair.row.first_run - 1, earlier_last = pair.earlier.first_run - 1;
    uint64_t before = 0, earlier_before = 0;
    for (int64_t w = 0; w < pair.words; w++) {
        const uint64_t bits = pair.row.bits[w], earlier = pair.earlier.bits[w];
        const uint64_t starts = pxf_run_starts(bits, before), earlier_starts = pxf_run_starts(earlier, earlier_before);
        uint64_t contacts = starts & pxf_run_reach(earlier, earlier_before, pair.diagonal);
        /* A run that has touched nothing yet just takes over the other's parent. Among upright lines all do. */
        if (how == FIRST_IN_BAND && count_bits(starts) >= MANY_RUNS && starts == earlier_starts) {
            copy_many(parents + (uint32_t)(last + 1), parents + (uint32_t)(earlier_last + 1), count_bits(starts));
            contacts = 0;
        }
        for (; how == FIRST_IN_BAND && contacts; contacts &= contacts - 1) {
            const uint64_t through = pxf_through_lowest(contacts);
            parents[last + count_bits(starts & through)] = parents[earlier_last + count_bits(earlier_starts & through)];
        }
        contacts |= earlier_starts & ~starts & pxf_run_reach(bits, before, pair.diagonal);
        if (how != FIRST_IN_BAND && pair.bridges[0])
            contacts &= ~bridged(&pair, w);
        for (; contacts; contacts &= contacts - 1) {
            const uint64_t through = pxf_through_lowest(contacts);
            const uint32_t a = last + count_bits(starts & through),
                           b = earlier_last + count_bits(earlier_starts & through);
            if (how == ACROSS_BANDS)
                unite_objects(objects, pair.row.first_object + parents[a],
                              pair.earlier.first_object + pair.earlier.parents[b]);
            else
                unite_runs(parents, a, b);
        }
        last += count_bits(starts);
        earlier_last += count_bits(earlier_starts);
        before = bits;
        earlier_before = earlier;
    }
}

static void join_first(const pxf_row_pair *pair) {
    join_rows(pair, FIRST_IN_BAND, NULL);
}

static void join(const pxf_row_pair *pair) {
    join_rows(pair, IN_BAND, NULL);
}

static void join_bands(const pxf_row_pair *pair, int64_t *objects) {
    join_rows(pair, ACROSS_BANDS, objects);
}

static void weigh(const pxf_run_row *given, int64_t words, const uint64_t *counted, int64_t *objects) {
    const pxf_run_row row = *given;
    uint32_t last = row.first_run - 1;
    uint64_t before = 0;
    for (int64_t w = 0; w < words; before = row.bits[w++]) {
        const uint64_t starts = pxf_run_starts(row.bits[w], before), bits = counted[w];
        uint64_t firsts = pxf_run_starts(bits, 0), lasts = bits & ~(bits >> 1);
        for (; firsts; firsts &= firsts - 1, lasts &= lasts - 1)
            objects[row.first_object + row.parents[last + count_bits(starts & pxf_through_lowest(firsts))]] -=
                __builtin_ctzll(lasts) - __builtin_ctzll(firsts) + 1;
        last += count_bits(starts);
    }
}

static void keep(const pxf_run_row *given, int64_t words, const int64_t *objects, uint64_t *kept) {
    const pxf_run_row row = *given;
    const uint32_t *parents = row.parents + row.first_run;
    uint64_t before = 0, kept_before = 0;
    for (int64_t w = 0; w < words; before = row.bits[w++]) {
        uint64_t chosen = kept_before >> (PXF_WORD_BITS - 1);
        for (uint64_t starts = pxf_run_starts(row.bits[w], before); starts; starts &= starts - 1)
            chosen |= starts & (0 - starts) & (0 - (uint64_t)objects[row.first_object + *parents++]);
        kept[w] = kept_before = pxf_runs_from(row.bits[w], chosen);
    }
}

static void look_up(const pxf_run_row *row, int64_t words, const int64_t *objects, uint32_t *values) {
    const uint32_t *parents = row->parents + row->first_run;
    objects += row->first_object;
    for (size_t i = 0, count = count_runs(row->bits, words); i < count; i++)
        values[i] = (uint32_t)objects[parents[i]];
}

const pxf_run_kernels OF_SET(run_kernels) = {plant, join_first, join, join_bands, weigh, keep, look_up};
