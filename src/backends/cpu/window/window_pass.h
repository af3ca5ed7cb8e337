/* What the runners of all window filters share. Each task takes one tile: a band of rows within a strip of columns. It
 * loads lines, which are the tile's rows with the window's reach on both sides, and stores rows of results. */
#ifndef PXF_BACKENDS_CPU_WINDOW_WINDOW_PASS_H
#define PXF_BACKENDS_CPU_WINDOW_WINDOW_PASS_H

#include "backends/cpu/window/loader.h"
#include "core/interrupt.h"

enum {
    /* What a thread keeps returning to should fit any second-level cache. Strips narrow enough for the first lose more
     * to short runs than they gain. */
    PXF_TILE_CACHE_BYTES = 192 << 10,
    PXF_LINE_PIECES = 3
};

/* The start of each runner's own struct. */
typedef struct pxf_window_pass {
    pxf_cpu_pass base;
    const pxf_pass *pass;
    const pxf_kernels *kernels;
    pxf_loader loader;
    pxf_routine store;
    int64_t strip_width, band_height; /* both even */
    int64_t strips, bands;
    bool has_long_tiles;
    bool prefetches;                  /* the images are too large to lie in a near cache */
    int64_t line_bytes, result_bytes; /* of a whole strip's line, and of its row of results */
    /* Where things are in a thread's scratch memory. */
    int64_t loaded_offset, routine_offset;
} pxf_window_pass;

/* What a runner wants of its tiles. */
typedef struct pxf_tiling {
    int64_t widest;       /* pixels in a strip, roughly: a strip of few samples may be wider */
    int64_t narrowest;    /* pixels in a strip that make up for its halo; 0 if that costs little */
    int64_t lowest;       /* rows in a band that make up for its start, which goes over the rows around it again */
    double work_of_pixel; /* in the units of PXF_LEAST_TASK_WORK */
    int64_t overreach;    /* how many pixels further to the right than the window needs a line may be loaded */
} pxf_tiling;

/* Cuts the tiles, and reserves the scratch memory for loading and storing. Release the pass even if this fails. */
pxf_status pxf_window_pass_init(pxf_window_pass *self, const pxf_pass_setting *setting, const pxf_tiling *tiling,
                                pxf_error *error);
void pxf_window_pass_release(pxf_cpu_pass *base);
/* Gives the offset of that much more of a thread's scratch memory, aligned to the widest vector. */
int64_t pxf_reserve_scratch(pxf_window_pass *self, int64_t bytes);

struct pxf_tile {
    const pxf_window_pass *owner;
    const pxf_image *images;
    char *scratch;
    pxf_load_site site; /* its buffer holds a line, and PXF_FILTER_SLACK bytes */
    int64_t x, width, top, bottom;
    bool is_direct; /* results need no store program, and go straight to the target */
};

void pxf_run_window_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared);
/* The fields of a runner that calls `run_tile_` for each tile. `type` is its struct. */
#define PXF_WINDOW_RUNNER(method, type, prepare, release, run_tile_) \
    method, sizeof(type), prepare, release, pxf_run_window_task, .run_tile = (run_tile_)

/* For runners with large windows, whose tiles cannot be short. The rest of the tile is then left undone. */
static inline bool pxf_tile_is_interrupted(const pxf_tile *tile) {
    return tile->owner->has_long_tiles && pxf_is_interrupted();
}

/* The line of row y, which may be any: width + window.width - 1 packed pixels from x - anchor_x on. It is in `buffer`
 * or in the image itself, where nothing beyond it may be read. */
const char *pxf_tile_line(const pxf_tile *tile, int64_t y, char *buffer);
/* A piece of it, with at least one column inside the image. */
const char *pxf_tile_pixels(const pxf_tile *tile, int64_t y, int64_t first, int64_t count, char *buffer);
/* A piece and the whole, always in `buffer`. */
const char *pxf_tile_copy_pixels(const pxf_tile *tile, int64_t y, int64_t first, int64_t count, char *buffer);
void pxf_tile_copy_line(const pxf_tile *tile, int64_t y, char *buffer);

/* A line may be loaded in pieces. Its middle then needs no border, and is read where it lies in the image. */
typedef struct pxf_cuts {
    int64_t at[PXF_LINE_PIECES + 1]; /* where they start and end, in pixels; some may be empty */
} pxf_cuts;

pxf_cuts pxf_cut_line(const pxf_tile *tile, int64_t pixels);
/* Cuts a row of results instead, each piece of which needs `reach` more pixels of the line. All but the last are whole
 * multiples of the widest vector. */
pxf_cuts pxf_cut_results(const pxf_tile *tile, int64_t results, int64_t reach);

/* Where to put row y's results: in the target if the tile is direct and has that row, else in `spare`. Write exactly
 * `width` packed pixels there, with canonical NaNs. */
void *pxf_tile_results(const pxf_tile *tile, int64_t y, void *spare);
/* Takes a row of results to the target, through the store program. Does nothing if they are there already, or if the
 * row is below the tile. */
void pxf_tile_store(const pxf_tile *tile, int64_t y, void *results);

/* Whether a column's samples all fall into a few sets of the cache. */
static inline bool pxf_rows_collide(const pxf_image *image) {
    return image->stride_y % 2048 == 0;
}

/* The lines, and the rows of the target, at y and y + 1. Nothing unless both are inside the image, and packed. */
pxf_upcoming pxf_upcoming_lines(const pxf_tile *tile, int64_t y);
pxf_upcoming pxf_upcoming_results(const pxf_tile *tile, int64_t y);

#endif
