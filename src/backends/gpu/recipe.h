/* A recipe is a schedule as a GPU runs it: launches of specialised kernels over buffers. Making one needs no device. */
#ifndef PXF_BACKENDS_GPU_RECIPE_H
#define PXF_BACKENDS_GPU_RECIPE_H

#include "backends/gpu/kernels/arguments.h"
#include "core/text.h"
#include "plan/schedule.h"

/* All that a recipe needs to know of a device. */
typedef struct pxf_gpu_traits {
    bool ptx;           /* the compiler takes NVIDIA's inline assembly, up to dp2a */
    bool packed_halves; /* and min and max of two 16-bit lanes, from compute capability 9.0 */
    bool tensor_cores;  /* CUDA from compute capability 8.0 */
    bool exact_floats;  /* subnormals, fused multiply-adds and a correctly rounded divide */
    bool doubles;
    int32_t local_bytes;       /* that a block may use */
    int32_t sized_local_bytes; /* the same, if an array's size is left to the launch, as only CUDA can; else 0 */
    int32_t compute_units;
    /* Not of the device: a launch's `text` is then only an outline, bytes that decide its source and are far quicker to
     * write. Equal outlines have equal sources. */
    bool outlines;
} pxf_gpu_traits;

enum {
    PXF_MIN_THREADS = 128,
    PXF_MIN_LOCAL_BYTES = 32768
};

typedef struct pxf_launch pxf_launch;

typedef struct pxf_launch_images {
    const pxf_image *source, *side, *target;
} pxf_launch_images;

/* A rectangle of the sources and where in the target it goes. A width of 0 stands for the whole. */
typedef struct pxf_launch_part {
    int64_t width, height, from_x, from_y, to_x, to_y;
} pxf_launch_part;

/* So many launches run once for each sub-batch of so many images. Each sub-batch uses `work` from the start. */
typedef struct pxf_sub_batches {
    int32_t launches;
    int64_t images;
} pxf_sub_batches;

struct pxf_launch {
    pxf_text text; /* the kernel's whole source */
    int32_t threads;
    int32_t sized_local_bytes;    /* of the array whose size is left to the launch */
    int32_t source, side, target; /* buffers; `side` repeats `source` where there is no second one */
    int32_t work;                 /* a buffer that the kernel both reads and writes, or `target` */
    pxf_launch_part part;
    pxf_sub_batches sub_batches; /* set in the first of them, or cleared */
    char *constants;
    size_t constant_bytes;

    /* `adjust`, if there is one, is given a copy of `arguments` with the images' views filled in, and adds whatever
     * else depends on their layout. */
    pxf_kernel_arguments arguments;
    void (*adjust)(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *arguments);
    int32_t items_per_thread; /* of a point kernel */
};

typedef struct pxf_gpu_buffer {
    pxf_image layout; /* without its memory */
    int32_t slot;     /* -1 for an image that a run is given */
} pxf_gpu_buffer;

typedef struct pxf_recipe {
    pxf_gpu_traits traits;
    const pxf_schedule *schedule;
    pxf_launch *launches;
    int32_t launch_count;
    pxf_gpu_buffer *buffers; /* the schedule's, then those within a pass */
    int32_t buffer_count;
    int64_t *slot_bytes;
    int32_t slot_count;
    const char **pass_methods;
} pxf_recipe;

/* Free the recipe whether or not this succeeds. */
pxf_status pxf_recipe_make(pxf_recipe *recipe, const pxf_gpu_traits *traits, const pxf_schedule *schedule,
                           pxf_error *error);
void pxf_recipe_free(pxf_recipe *recipe);
/* Whether some launches must run more than once, for their own batch or for one of so many. */
bool pxf_recipe_has_sub_batches(const pxf_recipe *recipe, int64_t batch);
/* Of its slots and constants on the device. */
int64_t pxf_recipe_bytes(const pxf_recipe *recipe);

#endif
