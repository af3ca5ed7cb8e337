/* A routine is a point program compiled to calls of row kernels. It runs on a chunk of pixels at a time, few enough
 * that its temporaries, one plane for each live value, stay in the first-level cache. */
#ifndef PXF_PRIMITIVES_POINT_CPU_ROUTINE_H
#define PXF_PRIMITIVES_POINT_CPU_ROUTINE_H

#include "backends/cpu/span.h"
#include "primitives/point/cpu/straight_tables.h"

enum {
    PXF_STREAMED_CHUNK_BYTES = 4096 /* the least, of a plane or of packed pixels */
};

typedef enum pxf_routine_area {
    PXF_AREA_NONE,
    PXF_AREA_SLOT,     /* the temporary plane `index` */
    PXF_AREA_CONSTANT, /* constants[`index`] */
    PXF_AREA_TARGET,   /* the packed pixels of the result */
    PXF_AREA_SOURCE,   /* those of the first source, with the next sources as the next areas */
    PXF_AREA_COUNT = PXF_AREA_SOURCE + PXF_MAX_SOURCES
} pxf_routine_area;

typedef struct pxf_place {
    pxf_routine_area area;
    int32_t index;
} pxf_place;

typedef struct pxf_routine_call {
    pxf_point_kernel kernel;
    pxf_place result, operands[3];
    const void *table;
    uint64_t bits;
    float number;
    /* Its result is that channel and is used for nothing else, so it goes straight to a target that is planar. */
    bool gives_plane;
    int32_t channel;
} pxf_routine_call;

typedef struct pxf_constant {
    float lanes[PXF_WIDEST_VECTOR / sizeof(float)];
} pxf_constant;

/* A chunk's sources are split into planes, the steps run, and the result's planes are merged. */
typedef struct pxf_routine {
    const pxf_kernels *kernels;
    int32_t source_count;
    bool splits[PXF_MAX_SOURCES];
    bool reads_pixels; /* some step takes interleaved pixels, whether they are split or not */
    pxf_place source_planes[PXF_MAX_SOURCES][PXF_MAX_CHANNELS];
    pxf_routine_call *steps;
    int32_t step_count;
    pxf_constant *constants;
    bool merges;
    pxf_place result_planes[PXF_MAX_CHANNELS];
    bool is_given[PXF_MAX_CHANNELS]; /* by a step that `gives_plane` */
    pxf_lines *lines;                /* for each table, and then for `of_pixels` */
    /* If it has a kernel, this does the whole program on the samples of packed pixels. */
    pxf_routine_call of_pixels;

    bool prefetches;
    bool streams; /* clear when compiled; set it if the targets are parts of a large image */

    int32_t samples_per_pixel; /* in a plane: the channels for a per-sample program, else 1 */
    int32_t slot_count;
    int64_t chunk_pixels, slot_bytes;
    int64_t fetched_pixels; /* in a chunk that prefetches, unless its results are streamed */
    int64_t staging_bytes;  /* a chunk of the widest source or result, for spans that are not packed */
} pxf_routine;

/* `sources` holds the shape of each of the program's sources. Free the routine even if this fails. */
pxf_status pxf_routine_compile(pxf_routine *routine, const pxf_point_program *program, const pxf_shape sources[],
                               const pxf_kernels *kernels, pxf_error *error);
void pxf_routine_free(pxf_routine *routine);
/* The kernel that does all of a program on interleaved pixels, or NULL. Sets `number` if the kernel takes one. */
pxf_point_kernel pxf_find_idiom(const pxf_point_program *program, const pxf_shape sources[], const pxf_kernels *kernels,
                                float *number);
pxf_point_kernel pxf_find_table_kernel(const pxf_table *table, const pxf_kernels *kernels);
/* If an instruction rounds what can be worked out in integers, gives the kernel for that, and puts its operands and
 * number in `instruction`, which is a copy. Else NULL. */
pxf_point_kernel pxf_find_integer_kernel(const pxf_point_program *program, int32_t index, const pxf_kernels *kernels,
                                         pxf_instruction *instruction);
/* For spans that are parts of large images. Set `streams` first. */
void pxf_routine_fetch_ahead(pxf_routine *routine);
/* Saves scratch memory where no run is longer than `pixels`. */
void pxf_routine_shorten(pxf_routine *routine, int64_t pixels);

static inline int64_t pxf_routine_scratch_bytes(const pxf_routine *routine) {
    return routine->slot_count * routine->slot_bytes + (PXF_MAX_SOURCES + 1) * routine->staging_bytes;
}

void pxf_routine_run(const pxf_routine *routine, char *scratch, const pxf_pixel_run sources[],
                     const pxf_pixel_run *target, int64_t pixels);

#endif
