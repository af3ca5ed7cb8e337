/* A Fourier pass is three sweeps over the half spectrum of every plane: one fills it, a band of rows at a time, one
 * transforms its columns in place, and one empties it, again by bands.
 *
 * A plane is kept as strips, each a line whose lanes are neighbouring columns, so the middle sweep works on
 * consecutive memory. Columns are in their natural order. Rows are too, until they become frequencies. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_FOURIER_PASS_H
#define PXF_PRIMITIVES_FOURIER_CPU_FOURIER_PASS_H

#include <stdatomic.h>

#include "backends/cpu/pass.h"
#include "core/memory.h"
#include "primitives/fourier/cpu/axis.h"
#include "primitives/point/cpu/routine.h"

typedef struct pxf_fourier_pass pxf_fourier_pass;

/* What one thread works with. */
typedef struct pxf_fourier_site {
    const pxf_fourier_pass *pass;
    const pxf_image *images;
    float *strips;
    atomic_uint *peaks; /* SPECTRUM: the bits of each plane's largest value */
    float *spare;       /* the axis's */
    /* The rest is for bands. */
    float *lines; /* one for each plane of an image */
    char *staging, *routine_scratch;
} pxf_fourier_site;

/* Works on band or strip number `index` of image or plane number `owner`. */
typedef void (*pxf_fourier_step)(const pxf_fourier_site *site, int64_t owner, int64_t index);

typedef struct pxf_fourier_sweep {
    pxf_cpu_pass base;
    const pxf_fourier_pass *pass;
    pxf_fourier_step step;
    int64_t owners, steps_per_owner, steps_per_task;
    struct {
        int64_t lines, staging, routine;
    } offsets; /* in a thread's scratch memory, which starts with the spare */
} pxf_fourier_sweep;

struct pxf_fourier_pass {
    pxf_fourier_sweep sweeps[3];
    const pxf_pass *pass;
    const pxf_fourier *fourier;
    const pxf_fourier_kernels *kernels;
    pxf_routine load, store;
    pxf_fft_axis across, down;
    int64_t planes, band_rows, strip_count;
    int64_t line_floats, strip_floats; /* from one to the next */
    int64_t peak_bytes;                /* the shared memory has the peaks and then the strips */
    /* A band's pixels are loaded and stored in chunks, through a staged row for each of its rows. */
    int64_t chunk_pixels, staged_row_bytes;
    int64_t *sample_offsets; /* in the lines, of each sample of a chunk */
};

static inline float *pxf_strip(const pxf_fourier_site *site, int64_t plane, int64_t strip) {
    return site->strips + (plane * site->pass->strip_count + strip) * site->pass->strip_floats;
}

static inline void *pxf_staged_row(const pxf_fourier_site *site, int64_t row) {
    return site->staging + row * site->pass->staged_row_bytes;
}

/* `count` packed pixels of image n from (x, y), through the load program or the store program. They go on at the left
 * edge if they reach the right one. What is loaded is in the staged row or in the image itself. */
const char *pxf_fourier_load(const pxf_fourier_site *site, int64_t staged_row, int64_t n, int64_t y, int64_t x,
                             int64_t count);
void pxf_fourier_store(const pxf_fourier_site *site, int64_t staged_row, int64_t n, int64_t y, int64_t x,
                       int64_t count);

/* The steps of the first sweep, of the second and of the third. */
void pxf_rows_forward(const pxf_fourier_site *site, int64_t n, int64_t band);
void pxf_fold_spectrum(const pxf_fourier_site *site, int64_t n, int64_t band);
void pxf_transform_strip(const pxf_fourier_site *site, int64_t plane, int64_t strip);
void pxf_rows_backward(const pxf_fourier_site *site, int64_t n, int64_t band);
void pxf_unfold_spectrum(const pxf_fourier_site *site, int64_t n, int64_t band);

#endif
