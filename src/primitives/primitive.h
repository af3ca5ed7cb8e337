/* What every primitive says of itself. The planner, strips, regions, georeferencing and the choice of device ask
 * through this table, and know no primitive by name. */
#ifndef PXF_PRIMITIVES_PRIMITIVE_H
#define PXF_PRIMITIVES_PRIMITIVE_H

#include <pixfuse/parts.h>

#include "core/meaning.h"
#include "core/text.h"
#include "primitives/pass.h"

/* The positions from `first` to before `end`, along one axis. */
typedef struct pxf_extent {
    int64_t first, end;
} pxf_extent;

static inline int64_t pxf_extent_length(pxf_extent extent) {
    return extent.end - extent.first;
}

typedef struct pxf_area {
    pxf_extent x, y;
} pxf_area;

static inline pxf_area pxf_whole_area(const pxf_shape *shape) {
    return (pxf_area){{0, shape->width}, {0, shape->height}};
}

/* A pass runs on a part of an image as if that were a small image. A window's border then spoils the edges of what is
 * written, except at the image's own, so that is more than was wanted. Where a pass wraps, both may reach beyond the
 * image. */
typedef struct pxf_regions {
    pxf_area written; /* of the target, and read of the store program's other source */
    pxf_area read;    /* of the source */
} pxf_regions;

/* The same along Z, for a part of one volume. A part is a box, so neither depends on the other. A window writes only
 * the slices that are wanted. */
typedef struct pxf_z_regions {
    pxf_extent written, read;
} pxf_z_regions;

/* Which rows of the source are needed as the result goes from top to bottom. */
typedef enum pxf_row_order {
    PXF_ROWS_FORWARD,
    PXF_ROWS_REVISITED, /* forward, but for a few turns back */
    PXF_ROWS_IN_ANY_ORDER
} pxf_row_order;

typedef struct pxf_halo {
    int64_t left, right, top, bottom, front, back;
} pxf_halo;

typedef struct pxf_needs {
    pxf_dependence dependence; /* with PXF_ON_WINDOW, parts of one size make equal passes */
    pxf_row_order row_order;
    pxf_halo halo;
    bool wraps;               /* beyond one edge, the halo goes on at the opposite one */
    pxf_arithmetic precision; /* the widest that it computes in; FIXED for integers and for comparisons */
    int32_t reported_numbers; /* for each image, or for each volume if it spans slices */
    bool reports_counts;      /* as u32, in place of f32 */
    bool spans_slices;        /* its dependence goes along Z too. If not, it takes each slice as an image by itself */
} pxf_needs;

/* The time of some work on one core, and on a GPU. Every such figure was measured on an H100 and the Xeon beside it,
 * and bench/suites/auto.py checks the choices that come of them. */
typedef struct pxf_nanoseconds {
    double core, gpu;
} pxf_nanoseconds;

static inline void pxf_add_work(pxf_nanoseconds *total, pxf_nanoseconds each, double count) {
    total->core += count * each.core;
    total->gpu += count * each.gpu;
}

/* Of the filter, without the point programs and the memory traffic. */
typedef struct pxf_cost {
    pxf_nanoseconds time;
    double compile_ms;       /* of its GPU kernels */
    bool compiles_each_size; /* of image */
    int64_t table_bytes;     /* of host memory that grows with the image, while planning and after */
} pxf_cost;

/* Fills the filter of a pass that has its `kind`, `filtered` and depths, from these alone, so that fusion cannot change
 * it. `input` is the shape of the load program's result. Release the pass whether or not this succeeds. */
typedef pxf_status pxf_create_function(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error);
/* Its size and arithmetic, for people. */
typedef void pxf_describe_function(const pxf_pass *pass, pxf_text *text);
typedef pxf_needs pxf_needs_function(const pxf_pass *pass);
/* What it takes to get `wanted`, which lies in the result, right. */
typedef pxf_regions pxf_regions_function(const pxf_pass *pass, pxf_area wanted);
/* Turns a copy of a pass, whose `filtered` has the size and the batch of what is written, into the one that runs on
 * those regions. It may set `*memory` to a block that the copy needs, which the caller frees. */
typedef pxf_status pxf_cut_function(pxf_pass *pass, pxf_regions regions, void **memory, pxf_error *error);
/* The affine transform from the result to the input. False if the result has no place in it, as a spectrum has none.
 * Along Z a result always covers all of its input, so the scale there is the ratio of their depths. */
typedef bool pxf_coordinates_function(const pxf_pass *pass, pxf_affine *transform);
/* Turns a copy of a pass into the one for a batch of its channels as gray images. False if channels are not treated
 * alone and alike. */
typedef bool pxf_split_function(pxf_pass *pass);
typedef pxf_cost pxf_cost_function(const pxf_pass *pass);

typedef struct pxf_primitive {
    pxf_create_function *create;
    pxf_describe_function *describe;
    pxf_needs_function *needs;
    pxf_regions_function *regions;
    pxf_cut_function *cut;
    pxf_coordinates_function *coordinates;
    pxf_split_function *split_channels;
    pxf_cost_function *cost;
    /* For one that depends on other places along Z: the slices that `wanted` is made from. */
    pxf_extent (*slices)(const pxf_pass *pass, pxf_extent wanted);
    /* For one whose spec or filter owns memory. */
    void (*release_spec)(pxf_spec *spec);
    void (*release)(pxf_pass *pass);
} pxf_primitive;

/* The fields that every pxf_primitive must have. One that is left out, NULL or of another type does not compile. */
#define PXF_REQUIRED(kind, function) _Generic((function), pxf_##kind##_function * : (function))
#define PXF_PRIMITIVE(create_, describe_, needs_, regions_, cut_, coordinates_, split_channels_, cost_)               \
    .create = PXF_REQUIRED(create, create_), .describe = PXF_REQUIRED(describe, describe_),                           \
    .needs = PXF_REQUIRED(needs, needs_), .regions = PXF_REQUIRED(regions, regions_), .cut = PXF_REQUIRED(cut, cut_), \
    .coordinates = PXF_REQUIRED(coordinates, coordinates_), .split_channels = PXF_REQUIRED(split, split_channels_),   \
    .cost = PXF_REQUIRED(cost, cost_)

#define PXF_DECLARE_PRIMITIVE(KIND, name) extern const pxf_primitive pxf_##name##_primitive;
PXF_PRIMITIVES(PXF_DECLARE_PRIMITIVE)

const pxf_primitive *pxf_primitive_of(pxf_kind kind);

static inline pxf_needs pxf_pass_needs(const pxf_pass *pass) {
    return pxf_primitive_of(pass->kind)->needs(pass);
}

/* What it takes to get the slices `wanted` of a volume right. */
pxf_z_regions pxf_pass_z_regions(const pxf_pass *pass, pxf_extent wanted);
/* Gives a copy of a pass the batch and the depths of those slices. Its primitive's `cut` must follow. */
void pxf_pass_cut_z(pxf_pass *pass, pxf_z_regions z);

/* Its stages, and then its filter's description. */
void pxf_pass_describe(const pxf_pass *pass, pxf_text *text);

/* Answers that several primitives give. Those of a window are for a filter that starts with a pxf_window. */
pxf_needs pxf_window_needs(const pxf_pass *pass, pxf_arithmetic precision);
pxf_extent pxf_window_slices(const pxf_pass *pass, pxf_extent wanted);
pxf_regions_function pxf_window_regions, pxf_same_regions;
pxf_cut_function pxf_window_cut, pxf_cut_nothing;
pxf_coordinates_function pxf_same_coordinates;
pxf_split_function pxf_window_split_channels;

/* With one channel, and the others as further images of the batch. */
static inline pxf_shape pxf_shape_as_planes(pxf_shape shape) {
    return (pxf_shape){shape.width, shape.height, shape.batch * shape.channels, 1, shape.type, false, 0};
}

/* Whether the border rule gives every channel the same. */
bool pxf_fills_alike(pxf_border border, const float *fill, int32_t channels);

static inline double pxf_sample_count(const pxf_shape *shape) {
    return (double)shape->width * (double)shape->height * (double)shape->batch * shape->channels;
}

/* The time of one weight on one sample. */
pxf_nanoseconds pxf_tap_time(pxf_arithmetic arithmetic);
/* Adds that of a point program's arithmetic, for a result of this shape. */
void pxf_add_point_work(pxf_nanoseconds *total, const pxf_point_program *program, const pxf_shape *result);

#endif
