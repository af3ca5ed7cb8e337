/* One piece of a step of a histogram pass. */
#include "core/memory.h"
#include "primitives/histogram/cpu/histogram_pass.h"

/* Pixels that follow each other at one step in every image of the pass. */
typedef struct piece_chunk {
    int64_t x, y, z, pixels;
    void *planes[PXF_MAX_CHANNELS]; /* the samples of each histogram, after the load program */
    int64_t plane_samples;
} piece_chunk;

static char *buffer_of(const pxf_histogram_site *site, pxf_chunk_buffer buffer) {
    return site->scratch + buffer * site->pass->buffer_bytes;
}

static pxf_curve *curves_of(const pxf_histogram_site *site) {
    return (pxf_curve *)site->record;
}

static pxf_range *ranges_of(const pxf_histogram_site *site, int64_t piece) {
    return (pxf_range *)(site->record + site->pass->ranges_at) + piece * site->pass->planes;
}

/* The pieces of one histogram follow each other. */
static uint32_t *counts_of(const pxf_histogram_site *site, int32_t plane, int64_t piece) {
    const pxf_histogram_pass *self = site->pass;
    return (uint32_t *)(site->record + self->counts_at) +
           (plane * self->pieces[PXF_STEP_COUNT] + piece) * pxf_piece_counters(self);
}

static pxf_range merged_range(const pxf_histogram_site *site, int32_t plane) {
    pxf_range merged = {0, 0};
    for (int64_t piece = 0; piece < site->pass->pieces[PXF_STEP_RANGE]; piece++)
        merged = pxf_merge_ranges(merged, ranges_of(site, piece)[plane]);
    return merged;
}

static pxf_pixel_run span_of(const pxf_histogram_site *site, int32_t buffer, const piece_chunk *at) {
    return pxf_image_pixel_run(
        &site->images[buffer],
        site->image * pxf_pooled_slices(&site->pass->pass->histogram, site->pass->pass->depth) + at->z, at->y, at->x);
}

static bool passes_through(const pxf_point_program *program, const pxf_pixel_run *span) {
    return pxf_point_is_copy(program) && pxf_pixel_run_is_packed(span);
}

static void place_planes(const pxf_histogram_site *site, pxf_chunk_buffer buffer, void *planes[]) {
    for (int32_t c = 0; c < site->pass->planes; c++)
        planes[c] = buffer_of(site, buffer) + c * site->pass->chunk_pixels * (int64_t)sizeof(float);
}

static void load_chunk(const pxf_histogram_site *site, piece_chunk *at) {
    const pxf_histogram_pass *self = site->pass;
    const pxf_shape *shape = &self->pass->histogram.shape;
    pxf_pixel_run loaded = span_of(site, self->pass->load.sources[0], at);
    if (!passes_through(&self->pass->load, &loaded)) {
        const pxf_pixel_run source = loaded;
        loaded = pxf_packed_span(buffer_of(site, PXF_CHUNK_LOADED), shape->channels, shape->type);
        pxf_routine_run(&self->load, site->scratch + self->routine_at, &source, &loaded, at->pixels);
    }
    at->planes[0] = loaded.data;
    at->plane_samples = at->pixels * shape->channels / self->planes;
    if (self->planes == 1)
        return;
    place_planes(site, PXF_CHUNK_PLANES, at->planes);
    self->kernels->split[shape->type](at->planes, loaded.data, self->planes, at->pixels);
}

static void map_chunk(const pxf_histogram_site *site, const piece_chunk *at) {
    const pxf_histogram_pass *self = site->pass;
    const pxf_pass *pass = self->pass;
    const pxf_pixel_run target = span_of(site, pass->target, at);
    const bool direct = passes_through(&pass->store, &target);
    const bool streams = direct && self->planes == 1 && pxf_shape_bytes(&pass->filtered) >= PXF_LARGE_IMAGE_BYTES;
    char *mapped = direct ? target.data : buffer_of(site, PXF_CHUNK_MAPPED);
    void *planes[PXF_MAX_CHANNELS];
    planes[0] = mapped;
    if (self->planes > 1)
        place_planes(site, PXF_CHUNK_MAPPED_PLANES, planes);
    for (int32_t c = 0; c < self->planes; c++)
        pxf_map_samples(&pass->histogram, self->kernels, &curves_of(site)[c], planes[c], at->planes[c],
                        at->plane_samples, streams);
    if (self->planes > 1)
        self->kernels->merge[pass->filtered.type](mapped, (const void *const *)planes, self->planes, at->pixels);
    if (direct)
        return;
    pxf_pixel_run sources[PXF_MAX_SOURCES] = {pxf_packed_span(mapped, pass->filtered.channels, pass->filtered.type)};
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = span_of(site, pass->store.sources[s], at);
    pxf_routine_run(&self->store, site->scratch + self->routine_at, sources, &target, at->pixels);
}

static bool rows_follow(const pxf_image *image) {
    return image->stride_y % image->shape.width == 0 && image->stride_y / image->shape.width == image->stride_x;
}

/* How many pixels follow each other: those of a row, or of a slice. */
static int64_t even_run(const pxf_histogram_site *site) {
    const pxf_pass *pass = site->pass->pass;
    bool follow = rows_follow(&site->images[pass->load.sources[0]]) && rows_follow(&site->images[pass->target]);
    for (int32_t s = 1; s < pass->store.source_count; s++)
        follow = follow && rows_follow(&site->images[pass->store.sources[s]]);
    return pass->filtered.width * (follow ? pass->filtered.height : 1);
}

/* Samples that pass through no buffer need no chunks. */
static int64_t longest_chunk(const pxf_histogram_site *site) {
    const pxf_histogram_pass *self = site->pass;
    const pxf_pixel_run source = span_of(site, self->pass->load.sources[0], &(piece_chunk){0});
    const pxf_pixel_run target = span_of(site, self->pass->target, &(piece_chunk){0});
    const bool direct = passes_through(&self->pass->load, &source) && passes_through(&self->pass->store, &target);
    return direct && self->planes == 1 ? INT64_MAX : self->chunk_pixels;
}

static void sweep_piece(const pxf_histogram_site *site, pxf_histogram_step step, int64_t piece) {
    const pxf_histogram_pass *self = site->pass;
    const pxf_histogram *histogram = &self->pass->histogram;
    const int64_t width = histogram->shape.width, height = histogram->shape.height;
    const int64_t pixels = width * height * pxf_pooled_slices(&self->pass->histogram, self->pass->depth);
    const int64_t share = pxf_round_up(pxf_divide_up(pixels, self->pieces[step]), PXF_WIDEST_VECTOR);
    const int64_t end = pxf_min(pixels, (piece + 1) * share), run = even_run(site), longest = longest_chunk(site);
    pxf_range ranges[PXF_MAX_CHANNELS] = {{0, 0}};
    for (int32_t c = 0; step == PXF_STEP_COUNT && c < self->planes; c++) {
        ranges[c] = merged_range(site, c);
        memset(counts_of(site, c, piece), 0, (size_t)pxf_piece_counters(self) * sizeof(uint32_t));
    }
    piece_chunk at;
    for (int64_t first = piece * share; first < end; first += at.pixels) {
        at.x = first % width;
        at.y = first / width % height;
        at.z = first / width / height;
        at.pixels = pxf_min(pxf_min(end - first, longest), run - first % run);
        load_chunk(site, &at);
        for (int32_t c = 0; step == PXF_STEP_RANGE && c < self->planes; c++)
            ranges[c] = pxf_histogram_kernels_of(self->kernels)->widen_range(ranges[c], at.planes[c], at.plane_samples);
        for (int32_t c = 0; step == PXF_STEP_COUNT && c < self->planes; c++)
            pxf_count_samples(histogram, self->kernels, ranges[c], counts_of(site, c, piece), at.planes[c],
                              at.plane_samples);
        if (step == PXF_STEP_MAP)
            map_chunk(site, &at);
    }
    if (step == PXF_STEP_RANGE)
        memcpy(ranges_of(site, piece), ranges, (size_t)self->planes * sizeof *ranges);
}

enum {
    SCANNED_AT_ONCE = 256
};

/* Adds up SCANNED_AT_ONCE bins from `first`, and says whether any holds a sample. */
static bool add_up(const pxf_histogram_site *site, int32_t plane, int32_t first, pxf_index *totals) {
    const pxf_histogram_pass *self = site->pass;
    uint32_t any = 0;
    memset(totals + first, 0, SCANNED_AT_ONCE * sizeof *totals);
    for (int64_t piece = 0; piece < self->pieces[PXF_STEP_COUNT]; piece++) {
        uint32_t *counts = counts_of(site, plane, piece) + first;
        for (int64_t copy = 1; copy < pxf_histogram_copies(self->bins); copy++)
            for (int32_t i = 0; i < SCANNED_AT_ONCE; i++)
                counts[i] += counts[copy * self->bins + i];
        for (int32_t i = 0; i < SCANNED_AT_ONCE; i++) {
            totals[first + i] += counts[i];
            any |= counts[i];
        }
    }
    return any;
}

/* Only the bins around those that hold samples are looked at: 16-bit data seldom fills its range. */
static void decide(const pxf_histogram_site *site, int32_t plane) {
    const pxf_histogram_pass *self = site->pass;
    pxf_index *totals = (pxf_index *)(site->scratch + self->totals_at);
    int32_t first = self->bins, end = 0;
    for (int32_t bin = 0; bin < self->bins; bin += SCANNED_AT_ONCE) {
        if (add_up(site, plane, bin, totals)) {
            first = (int32_t)pxf_min(first, bin);
            end = bin + SCANNED_AT_ONCE;
        }
    }
    pxf_curve *curve = &curves_of(site)[plane];
    *curve = (pxf_curve){{.range = merged_range(site, plane)}, site->record + self->tables_at};
    pxf_decide_curve(&self->pass->histogram, totals, first, end, &curve->decision, site->record + self->tables_at);
    if (self->pass->report)
        ((float *)pxf_image_row(&site->images[self->pass->report], site->image, 0))[plane] = curve->decision.level;
}

void pxf_histogram_run_piece(const pxf_histogram_site *site, pxf_histogram_step step, int64_t piece) {
    if (step == PXF_STEP_DECIDE)
        decide(site, (int32_t)piece);
    else
        sweep_piece(site, step, piece);
}
