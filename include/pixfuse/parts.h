/* Running a plan on an image that is in parts, perhaps on several machines, with the bytes of one piece.
 *
 * A plan is a list of steps. Each makes any region of its target from a region of its source, so the caller works
 * backwards from a region of the result with pxf_step_regions, and then forwards with pxf_step_run. */
#ifndef PIXFUSE_PARTS_H
#define PIXFUSE_PARTS_H

#include <pixfuse/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Immutable, and may be shared between threads. A pipeline has the same steps on every device. */
typedef struct pxf_steps pxf_steps;

/* The plan is for one image or one volume, of any size: no pixels are allocated. It must outlast the steps, and may be
 * a program's. */
PXF_API pxf_status pxf_steps_create(const pxf_plan *plan, pxf_steps **steps, pxf_error *error);
PXF_API void pxf_steps_destroy(pxf_steps *steps);

/* What a pixel of a step's target depends on. */
typedef enum pxf_dependence {
    PXF_ON_WINDOW = 0,       /* the pixels around its own place */
    PXF_ON_OTHER_PLACES = 1, /* a few pixels elsewhere */
    PXF_ON_STATISTICS = 2,   /* its own pixel, and a tally of the whole source */
    PXF_ON_WHOLE_IMAGE = 3,
    PXF_ON_OBJECTS = 4 /* the connected object that it lies in, however far that reaches */
} pxf_dependence;

/* An image that a step reads or writes. */
typedef struct pxf_step_image {
    /* 0 is the plan's input and 1 its result. Those of `load $name` follow, in the order of pxf_pipeline_parameter_at,
     * and then the others. -1 for no image. */
    int32_t number;
    pxf_shape shape;
    /* The gapless samples of an image that the pipeline holds, such as a loaded file, or NULL. Where one such image
     * stands for every slice of a volume, its batch is 1. */
    const void *contents;
} pxf_step_image;

/* Owned by the library, which may add fields at the end: use it through the pointer only. */
typedef struct pxf_step_info {
    const char *stages; /* for people */
    pxf_dependence dependence;
    pxf_step_image source, side, target; /* the side image, if any, is read at the places that are written */
    int32_t sweeps;                      /* how often every part of the source is gathered; 0 without statistics */
    size_t tally_length;
    bool spans_slices;  /* the dependence goes along Z too; if not, the step takes each slice of a volume by itself */
    size_t total_bytes; /* for each sample of its target, if it can be accumulated; otherwise 0 */
} pxf_step_info;

/* In an order in which they can run. NULL past the last. */
PXF_API const pxf_step_info *pxf_step_at(const pxf_steps *steps, size_t step);

typedef struct pxf_region {
    int64_t x, y, width, height;
} pxf_region;

/* To make `wanted`, which lies in its target, a step reads `*read` of its source and writes `*written`. That may
 * include a margin, whose values mean nothing and in which those of the side image do not matter. Under border=wrap
 * both may reach beyond the image, which then repeats. */
PXF_API pxf_status pxf_step_regions(const pxf_steps *steps, size_t step, const pxf_region *wanted, pxf_region *read,
                                    pxf_region *written, pxf_error *error);

/* Makes `wanted`, and is done on return. `source` has the size of what is read, and `side` and `target` that of what is
 * written; each is in host memory or in the device's kind. A step on statistics takes gapless host images and the tally
 * of its last sweep. What the step has no use for may be NULL. */
PXF_API pxf_status pxf_step_run(const pxf_steps *steps, size_t step, const pxf_region *wanted, const pxf_image *source,
                                const pxf_image *side, const int64_t *tally, const pxf_image *target, pxf_error *error);

/* Some slices of a volume, which are images of its batch. A part of a volume is a region of each slice of a slab. */
typedef struct pxf_slab {
    int64_t z, depth;
} pxf_slab;

/* As pxf_step_regions, along Z. Neither answer depends on the other. */
PXF_API pxf_status pxf_step_slabs(const pxf_steps *steps, size_t step, const pxf_slab *wanted, pxf_slab *read,
                                  pxf_slab *written, pxf_error *error);
/* As pxf_step_run, which makes all slices, for those of `slab`. The images' batches are the slabs read and written. */
PXF_API pxf_status pxf_step_run_slab(const pxf_steps *steps, size_t step, const pxf_region *wanted,
                                     const pxf_slab *slab, const pxf_image *source, const pxf_image *side,
                                     const int64_t *tally, const pxf_image *target, pxf_error *error);

/* Adds a part of the step's source, a gapless host image or slab, to a tally of `tally_length` entries. That starts as
 * zeros in the first sweep, and as a copy of the whole source's tally from the sweep before in the others. */
PXF_API pxf_status pxf_step_gather(const pxf_steps *steps, size_t step, int32_t sweep, const pxf_image *part,
                                   int64_t *tally, pxf_error *error);
/* Adds to `tally` the parts that `other` has seen in the same sweep. */
PXF_API pxf_status pxf_step_merge(const pxf_steps *steps, size_t step, int64_t *tally, const int64_t *other,
                                  pxf_error *error);

/* In place of pxf_step_run, for a step that makes one slice of all, so that those need not be at hand at once. Adds a
 * gapless host slab of any region of the source, which starts at slice `z`, to that region's `totals`, which are
 * aligned as by malloc. Slabs come in order, and the first sets them. The last fills `target`, which the others ignore.
 */
PXF_API pxf_status pxf_step_accumulate(const pxf_steps *steps, size_t step, const pxf_image *slab, int64_t z,
                                       void *totals, const pxf_image *target, pxf_error *error);

/* A step on objects is run by pxf_step_run only on all of its source. Otherwise that is cut into parts, in any way, and
 * goes through these three calls, whose images are gapless host images. What they pass on means something only to the
 * same version of the library. Release its bytes with free(). */
typedef struct pxf_blob {
    void *bytes;
    size_t size;
} pxf_blob;

/* Finds the objects that reach the sides of the part whose first pixel is at (x, y, z). */
PXF_API pxf_status pxf_step_find_seams(const pxf_steps *steps, size_t step, const pxf_image *part, int64_t x, int64_t y,
                                       int64_t z, pxf_blob *seams, pxf_error *error);
/* Joins those of all `count` parts, in any order, and gives an outcome for each. */
PXF_API pxf_status pxf_step_join_seams(const pxf_steps *steps, size_t step, const pxf_blob *seams, size_t count,
                                       pxf_blob *outcomes, pxf_error *error);
/* Makes the target's part that lies where `part` does, from that one's outcome. */
PXF_API pxf_status pxf_step_map_objects(const pxf_steps *steps, size_t step, const pxf_blob *outcome,
                                        const pxf_image *part, const pxf_image *target, pxf_error *error);

/* The rest is for otsu, stretch or equalize alone, without a plan.
 *
 * Its tally is an array that starts as zeros. This many entries hold the range, and the counts follow: for each channel
 * 256 on u8, and 65536 on the other types. Its contents mean something only to the same version of the library. */
#define PXF_TALLY_RANGE_LENGTH 128

/* Every part takes one step before any takes the next. */
typedef enum pxf_part_step {
    PXF_PART_RANGE = 0, /* widens the range; only f32 needs it. Tallies merge by the greater of each entry */
    PXF_PART_COUNT = 1, /* adds to the counts, given the whole range. Tallies merge by adding their counts */
    PXF_PART_MAP = 2    /* fills `result`, which the other steps ignore, given the whole tally */
} pxf_part_step;

/* `stage` is a pipeline of one of those three stages. `part` and `result` are single, gapless host images without
 * alpha; for otsu, take RGB through gray first. `length` is the number of entries at `tally`. */
PXF_API pxf_status pxf_histogram_part(const pxf_pipeline *stage, pxf_part_step step, const pxf_image *part,
                                      int64_t *tally, size_t length, const pxf_image *result, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
