/* The row kernels of connected components. A row of bits is whole words, with zeros after its last pixel. */
#ifndef PXF_PRIMITIVES_COMPONENTS_CPU_KERNELS_H
#define PXF_PRIMITIVES_COMPONENTS_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/components/components_math.h"

/* Between samples and bits. */
typedef struct pxf_components_kernels {
    /* Reads exactly `count` samples. `seeds` may be NULL. */
    void (*pack)(uint64_t *bits, uint64_t *seeds, const uint8_t *samples, int64_t count, bool inverted);
    /* These two write a sample for each bit of each word. `values` has one for each run, and 16 more readable bytes. */
    void (*paint_mask)(uint8_t *samples, const uint64_t *bits, int64_t words, bool inverted);
    void (*paint_labels)(uint32_t *samples, const uint64_t *bits, int64_t words, const uint32_t *values);
} pxf_components_kernels;

PXF_DECLARE_KERNELS(components)

/* A band of rows numbers its runs in order. `parents` first has a tree of them for each of the band's own objects,
 * whose root is the first, and then that object's number in the band. */
typedef struct pxf_run_row {
    const uint64_t *bits;
    uint32_t *parents; /* of the band */
    uint32_t first_run;
    int64_t first_object; /* of the band, among those of the image */
} pxf_run_row;

/* A row and an earlier neighbour. Where the rows in `bridges` reach a contact, its runs are joined through them. */
typedef struct pxf_row_pair {
    pxf_run_row row, earlier;
    int64_t words;
    bool diagonal;
    const uint64_t *bridges[2]; /* both, or NULL */
    bool needs_both_bridges;
} pxf_row_pair;

/* The objects of all bands form trees too. An entry is the parent's index, or in a root this of its weight, and back.
 */
static inline int64_t pxf_as_root(int64_t weight) {
    return -1 - weight;
}

/* On runs. These are scalar, but count bits with an instruction that plain C may not assume. */
typedef struct pxf_run_kernels {
    /* Makes each run a tree, and returns how many there are. */
    uint32_t (*plant)(const pxf_run_row *row, int64_t words);
    /* Within a band: the first for a row that has just been planted. */
    void (*join_first)(const pxf_row_pair *pair);
    void (*join)(const pxf_row_pair *pair);
    /* The rest take bands whose objects are numbered. */
    void (*join_bands)(const pxf_row_pair *pair, int64_t *objects);
    /* Adds the number of its bits in `counted`, which are among the row's own, to each object that is a root. */
    void (*weigh)(const pxf_run_row *row, int64_t words, const uint64_t *counted, int64_t *objects);
    /* These take the value that each object has become: 0 or 1, or its label. */
    void (*keep)(const pxf_run_row *row, int64_t words, const int64_t *objects, uint64_t *kept);
    void (*look_up)(const pxf_run_row *row, int64_t words, const int64_t *objects, uint32_t *values);
} pxf_run_kernels;

PXF_DECLARE_KERNELS(run)

#endif
