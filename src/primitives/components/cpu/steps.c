/* The three steps of a pass of connected components. */
#include "core/interrupt.h"
#include "primitives/components/cpu/components_pass.h"

/* The parts of a plane's record. */
typedef struct plane {
    const pxf_components_pass *pass;
    const pxf_run_kernels *kernels;
    uint64_t *bits, *seeds;
    uint32_t *first_runs; /* of each row */
    uint32_t *counts;     /* of each band's runs, and then of its objects */
    uint32_t *parents;
    int64_t *objects;
} plane;

static plane plane_of(const pxf_components_site *site, int64_t channel) {
    const pxf_components_pass *self = site->pass;
    char *record = site->records + channel * self->record_bytes;
    return (plane){self,
                   pxf_run_kernels_of(self->kernels),
                   (uint64_t *)record,
                   (uint64_t *)(record + self->seeds_at),
                   (uint32_t *)(record + self->first_runs_at),
                   (uint32_t *)(record + self->counts_at),
                   (uint32_t *)(record + self->parents_at),
                   (int64_t *)(record + self->objects_at)};
}

static uint64_t *bits_of(const plane *in, int64_t row) {
    return in->bits + row * in->pass->words;
}

static pxf_run_row runs_of(const plane *in, int64_t row) {
    const int64_t band = row / in->pass->band_rows;
    return (pxf_run_row){bits_of(in, row), in->parents + band * in->pass->band_runs, in->first_runs[row],
                         band * in->pass->band_objects};
}

static pxf_pixel_run span_of(const pxf_components_site *site, int32_t buffer, int64_t row) {
    const int64_t height = site->pass->pass->filtered.height;
    return pxf_image_pixel_run(&site->images[buffer], site->volume * site->pass->depth + row / height, row % height, 0);
}

static void place_channels(const pxf_components_site *site, void *channels[]) {
    for (int32_t c = 0; c < site->pass->pass->filtered.channels; c++)
        channels[c] = site->scratch + c * site->pass->channel_bytes;
}

/* Where a row lies with its channels interleaved. */
static char *pixels_of(const pxf_components_site *site) {
    return site->scratch + (site->pass->pass->filtered.channels > 1 ? site->pass->pixels_at : 0);
}

static void load_row(const pxf_components_site *site, int64_t row, void *channels[]) {
    const pxf_components_pass *self = site->pass;
    const pxf_shape *shape = &self->pass->filtered;
    pxf_pixel_run loaded = span_of(site, self->pass->load.sources[0], row);
    if (!pxf_point_is_copy(&self->pass->load) || !pxf_pixel_run_is_packed(&loaded)) {
        const pxf_pixel_run source = loaded;
        loaded = pxf_packed_span(pixels_of(site), shape->channels, PXF_U8);
        pxf_routine_run(&self->load, site->scratch + self->routine_at, &source, &loaded, shape->width);
    }
    channels[0] = loaded.data;
    if (shape->channels == 1)
        return;
    place_channels(site, channels);
    self->kernels->split[PXF_U8](channels, loaded.data, shape->channels, shape->width);
}

/* An earlier row that touches a row, and two through which their runs may be joined already. */
typedef struct neighbour {
    int64_t row, bridges[2]; /* -1 for none */
    bool needs_both_bridges;
} neighbour;

/* Bridges only lead along pairs of rows that are nearer, or as near and earlier, so some pair is always left. */
static int list_neighbours(const pxf_components_pass *self, int64_t row, neighbour list[4]) {
    const int64_t height = self->pass->filtered.height, y = row % height, behind = row - height;
    int count = 0;
    if (y > 0)
        list[count++] = (neighbour){row - 1, {-1, -1}, false};
    if (behind < 0)
        return count;
    list[count++] = y > 0 ? (neighbour){behind, {row - 1, behind - 1}, true} : (neighbour){behind, {-1, -1}, false};
    if (self->pass->components.rule.diagonal && y > 0)
        list[count++] = (neighbour){behind - 1, {behind, row - 1}, false};
    if (self->pass->components.rule.diagonal && y + 1 < height)
        list[count++] = (neighbour){behind + 1, {behind, behind}, false};
    return count;
}

/* With its neighbours in the band that starts at row `top`, or else with those before it. Another band's rows may be
 * bridges only then, when they are done. */
static void join_row(const plane *in, int64_t row, int64_t top, bool within_band) {
    neighbour list[4];
    pxf_row_pair pair = {runs_of(in, row), .words = in->pass->words,
                         .diagonal = in->pass->pass->components.rule.diagonal};
    for (int k = 0, count = list_neighbours(in->pass, row, list); k < count; k++) {
        const int64_t *bridges = list[k].bridges;
        if ((list[k].row >= top) != within_band)
            continue;
        const bool has_bridges = pxf_min(bridges[0], bridges[1]) >= (within_band ? top : 0);
        pair.earlier = runs_of(in, list[k].row);
        pair.bridges[0] = has_bridges ? bits_of(in, bridges[0]) : NULL;
        pair.bridges[1] = has_bridges ? bits_of(in, bridges[1]) : NULL;
        pair.needs_both_bridges = list[k].needs_both_bridges;
        if (!within_band)
            in->kernels->join_bands(&pair, in->objects);
        else if (k == 0)
            in->kernels->join_first(&pair);
        else
            in->kernels->join(&pair);
    }
}

/* A parent comes before its runs, so it has its number by then. Returns how many objects there are. */
static uint32_t number_objects(uint32_t *parents, uint32_t runs) {
    uint32_t count = 0;
    for (uint32_t run = 0; run < runs; run++) {
        const uint32_t parent = parents[run];
        parents[run] = count;
        parents[run] = parents[parent];
        count += parent == run;
    }
    return count;
}

/* Only the first and last run of a row can touch the edge, unless the whole row does. */
static void weigh_edge(const plane *in, int64_t row, uint32_t end_run) {
    const pxf_components_pass *self = in->pass;
    const int64_t height = self->pass->filtered.height, y = row % height, z = row / height;
    const uint64_t last = (uint64_t)self->pass->filtered.width - 1;
    const pxf_run_row runs = runs_of(in, row);
    if (y == 0 || y == height - 1 || (self->depth > 1 && (z == 0 || z == self->depth - 1))) {
        in->kernels->weigh(&runs, self->words, runs.bits, in->objects);
        return;
    }
    if (runs.bits[0] & 1)
        in->objects[runs.first_object + runs.parents[runs.first_run]]--;
    if (runs.bits[last / PXF_WORD_BITS] >> last % PXF_WORD_BITS & 1)
        in->objects[runs.first_object + runs.parents[end_run - 1]]--;
}

static void finish_band(const plane *in, int64_t band, int64_t top, int64_t bottom) {
    const pxf_components_pass *self = in->pass;
    const pxf_object_weight weight = self->pass->components.rule.weight;
    const uint32_t runs = in->counts[band], count = number_objects(in->parents + band * self->band_runs, runs);
    int64_t *objects = in->objects + band * self->band_objects;
    in->counts[band] = count;
    for (size_t i = 0; i < count; i++)
        objects[i] = pxf_as_root(0);
    for (int64_t row = top; row < bottom && weight != PXF_WEIGH_NOTHING && !pxf_is_interrupted(); row++) {
        const pxf_run_row of_row = runs_of(in, row);
        if (weight == PXF_WEIGH_EDGE)
            weigh_edge(in, row, row + 1 < bottom ? in->first_runs[row + 1] : runs);
        else
            in->kernels->weigh(&of_row, self->words,
                               weight == PXF_WEIGH_SEEDS ? in->seeds + row * self->words : of_row.bits, in->objects);
    }
}

void pxf_find_in_band(const pxf_components_site *site, int64_t band) {
    const pxf_components_pass *self = site->pass;
    const pxf_object_rule *rule = &self->pass->components.rule;
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t top = band * self->band_rows, bottom = pxf_min(top + self->band_rows, self->rows);
    uint32_t runs[PXF_MAX_CHANNELS] = {0};
    for (int64_t row = top; row < bottom; row++) {
        void *channels[PXF_MAX_CHANNELS];
        if (pxf_is_interrupted())
            return;
        load_row(site, row, channels);
        for (int32_t c = 0; c < shape->channels; c++) {
            const plane in = plane_of(site, c);
            uint64_t *seeds = rule->weight == PXF_WEIGH_SEEDS ? in.seeds + row * self->words : NULL;
            pxf_components_kernels_of(self->kernels)
                ->pack(bits_of(&in, row), seeds, channels[c], shape->width, rule->inverted);
            in.first_runs[row] = runs[c];
            const pxf_run_row of_row = runs_of(&in, row);
            runs[c] += in.kernels->plant(&of_row, self->words);
            join_row(&in, row, top, true);
        }
    }
    for (int32_t c = 0; c < shape->channels; c++) {
        const plane in = plane_of(site, c);
        in.counts[band] = runs[c];
        finish_band(&in, band, top, bottom);
    }
}

/* Gives each object its value, which a parent has by then. Returns how many are roots. */
static uint32_t decide_objects(const plane *in) {
    const pxf_object_rule rule = in->pass->pass->components.rule;
    int64_t *objects = in->objects, roots = 0;
    for (int64_t band = 0; band < in->pass->bands; band++) {
        for (int64_t i = band * in->pass->band_objects, end = i + in->counts[band]; i < end; i++) {
            const int64_t entry = objects[i];
            if (entry >= 0)
                objects[i] = objects[entry];
            else
                objects[i] = rule.weight == PXF_WEIGH_NOTHING ? ++roots : pxf_as_root(entry) >= rule.least;
        }
    }
    return (uint32_t)roots;
}

void pxf_join_bands(const pxf_components_site *site, int64_t channel) {
    const pxf_components_pass *self = site->pass;
    const plane in = plane_of(site, channel);
    const int64_t seam_rows = self->depth > 1 ? self->pass->filtered.height + 1 : 1;
    for (int64_t top = self->band_rows; top < self->rows && !pxf_is_interrupted(); top += self->band_rows)
        for (int64_t row = top; row < pxf_min(top + seam_rows, self->rows) && row - top != self->band_rows; row++)
            join_row(&in, row, top, false);
    const uint32_t count = decide_objects(&in);
    if (self->pass->report)
        ((uint32_t *)pxf_image_row(&site->images[self->pass->report], site->volume, 0))[channel] = count;
}

static void paint_channel(const pxf_components_site *site, int32_t channel, int64_t row, void *samples) {
    const pxf_components_pass *self = site->pass;
    const pxf_components_kernels *kernels = pxf_components_kernels_of(self->kernels);
    const plane in = plane_of(site, channel);
    const pxf_run_row runs = runs_of(&in, row);
    void *values = site->scratch + self->values_at;
    if (self->pass->components.rule.weight == PXF_WEIGH_NOTHING) {
        in.kernels->look_up(&runs, self->words, in.objects, values);
        kernels->paint_labels(samples, runs.bits, self->words, values);
    } else {
        in.kernels->keep(&runs, self->words, in.objects, values);
        kernels->paint_mask(samples, values, self->words, self->pass->components.rule.inverted);
    }
}

void pxf_paint_objects(const pxf_components_site *site, int64_t piece) {
    const pxf_components_pass *self = site->pass;
    const pxf_pass *pass = self->pass;
    const pxf_shape *shape = &pass->filtered;
    const int64_t bottom = pxf_min((piece + 1) * self->painted_rows, self->rows);
    const pxf_merge_kernel merge = self->kernels->merge[shape->type];
    pxf_pixel_run sources[PXF_MAX_SOURCES] = {pxf_packed_span(pixels_of(site), shape->channels, shape->type)};
    void *channels[PXF_MAX_CHANNELS];
    place_channels(site, channels);
    for (int64_t row = piece * self->painted_rows; row < bottom && !pxf_is_interrupted(); row++) {
        for (int32_t c = 0; c < shape->channels; c++)
            paint_channel(site, c, row, channels[c]);
        if (shape->channels > 1)
            merge(sources[0].data, (const void *const *)channels, shape->channels, shape->width);
        for (int32_t s = 1; s < pass->store.source_count; s++)
            sources[s] = span_of(site, pass->store.sources[s], row);
        const pxf_pixel_run target = span_of(site, pass->target, row);
        pxf_routine_run(&self->store, site->scratch + self->routine_at, sources, &target, shape->width);
    }
}
