/* One part: labelling it with its step's primitive, and then finding its seams or mapping its labels. */
#include <stdlib.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "primitives/point/simplify.h"
#include "run/objects/seams.h"

void pxf_labeller_release(pxf_labeller *labeller) {
    pxf_piece_release(&labeller->piece);
    free(labeller->labels.data);
    labeller->labels = (pxf_image){0};
}

/* Readies the step's pass to number the objects of a part, as if that were a small image. */
static pxf_status prepare(pxf_labeller *labeller, const pxf_shape *part, pxf_error *error) {
    if (labeller->piece.executable && pxf_shape_equal(&labeller->piece.buffers[PXF_INPUT_BUFFER].shape, part))
        return PXF_OK;
    pxf_buffer buffers[] = {{.shape = *part}, {.shape = *part}};
    pxf_step step = {labeller->step->pass, PXF_INPUT_BUFFER, PXF_NO_BUFFER, PXF_OUTPUT_BUFFER};
    step.pass.report = 0;
    step.pass.objects.weight = PXF_WEIGH_NOTHING;
    step.pass.filtered.type = buffers[PXF_OUTPUT_BUFFER].shape.type = PXF_U32;
    step.pass.store = *pxf_copy_program(PXF_U32);
    step.pass.store.sources[0] = PXF_FILTER_RESULT;
    const pxf_area all = pxf_whole_area(part);
    return pxf_piece_prepare_slab(&labeller->piece, labeller->device, &(pxf_step_list){.buffers = buffers}, &step,
                                  (pxf_regions){all, all}, (pxf_z_regions){{0, part->batch}, {0, part->batch}}, error);
}

/* With the labels go two tables, and at most every other pixel starts an object. */
pxf_status pxf_labeller_bytes(pxf_labeller *labeller, const pxf_shape *part, int64_t *bytes, pxf_error *error) {
    PXF_TRY(prepare(labeller, part, error));
    *bytes = pxf_piece_scratch_bytes(&labeller->piece) +
             (int64_t)sizeof(uint32_t) * part->width * part->height * part->batch * (part->channels + 1);
    return PXF_OK;
}

static pxf_status label(pxf_labeller *labeller, const pxf_image *part, pxf_error *error) {
    PXF_TRY(prepare(labeller, &part->shape, error));
    const pxf_shape *shape = &labeller->piece.buffers[PXF_OUTPUT_BUFFER].shape;
    if (!pxf_shape_equal(shape, &labeller->labels.shape)) {
        void *memory;
        free(labeller->labels.data);
        labeller->labels = (pxf_image){0};
        PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(shape), "a part's labels", &memory, error));
        labeller->labels = pxf_image_wrap(shape, memory);
    }
    return pxf_piece_run(&labeller->piece, part, NULL, &labeller->labels, (double[PXF_PHASE_COUNT]){0}, error);
}

/* One layer of a labelled part. Its rows are counted from 0, through its slices. */
typedef struct layer {
    const pxf_pass *pass;
    pxf_part_box box;
    int64_t channel, channels, width, height, rows;
    int64_t offset; /* of its first sample in the part */
    const uint32_t *labels;
    const uint8_t *samples;
    uint32_t count; /* of its objects */
} layer;

static int64_t layer_count(const pxf_labeller *labeller) {
    const pxf_shape *shape = &labeller->labels.shape;
    return shape->channels * (pxf_pass_needs(&labeller->step->pass).spans_slices ? 1 : shape->batch);
}

static int64_t row_start(const layer *l, int64_t row) {
    return row * l->width * l->channels;
}

static uint32_t greatest_label(const layer *l, int64_t row) {
    const uint32_t *labels = l->labels + row_start(l, row);
    uint32_t greatest = 0;
    /* The first loop becomes vector code. */
    for (int64_t x = 0; l->channels == 1 && x < l->width; x++)
        greatest = labels[x] > greatest ? labels[x] : greatest;
    for (int64_t x = 0; l->channels > 1 && x < l->width; x++)
        greatest = labels[x * l->channels] > greatest ? labels[x * l->channels] : greatest;
    return greatest;
}

static layer layer_at(const pxf_labeller *labeller, pxf_part_box box, const pxf_image *part, int64_t index) {
    const pxf_shape *shape = &part->shape;
    const int64_t per_channel = layer_count(labeller) / shape->channels, slices = shape->batch / per_channel;
    const int64_t z = index % per_channel;
    box.z = (pxf_extent){box.z.first + z, box.z.first + z + slices};
    layer l = {&labeller->step->pass, box,           index / per_channel,    shape->channels,
               shape->width,          shape->height, slices * shape->height, .count = 0};
    l.offset = row_start(&l, z * shape->height) + l.channel;
    l.labels = (const uint32_t *)labeller->labels.data + l.offset;
    l.samples = (const uint8_t *)pxf_image_row(part, 0, 0) + l.offset;
    for (int64_t row = 0; row < l.rows; row++)
        l.count = (uint32_t)pxf_max(l.count, greatest_label(&l, row));
    return l;
}

static int64_t row_number(const layer *l, int64_t row) {
    return pxf_row_number(l->pass, l->channel, l->box.z.first + row / l->height, l->box.y.first + row % l->height);
}

/* Whether a place within the extent is at one of its ends: one that is the image's edge, or else one that is not. */
static bool is_at_end(pxf_extent extent, int64_t place, int64_t length, bool of_image) {
    return (place == 0 && (extent.first == 0) == of_image) ||
           (place == pxf_extent_length(extent) - 1 && (extent.end == length) == of_image);
}

/* The same for a whole row. */
static bool is_on_face(const layer *l, int64_t row, bool of_image) {
    const bool is_volume = l->pass->depth > 1 && pxf_pass_needs(l->pass).spans_slices;
    return is_at_end(l->box.y, row % l->height, l->pass->filtered.height, of_image) ||
           (is_volume && is_at_end(l->box.z, row / l->height, l->pass->depth, of_image));
}

static int64_t end_of_run(const layer *l, const uint32_t *labels, int64_t x) {
    const uint32_t own = labels[x * l->channels];
    while (++x < l->width && labels[x * l->channels] == own)
        continue;
    return x;
}

/* Each object's weight within the part, up to the least that counts. */
static void weigh(const layer *l, uint32_t *weights) {
    const pxf_object_rule *rule = &l->pass->objects;
    for (int64_t row = 0; row < l->rows; row++) {
        const uint32_t *labels = l->labels + row_start(l, row);
        const uint8_t *samples = l->samples + row_start(l, row);
        if (rule->weight == PXF_WEIGH_PIXELS || (rule->weight == PXF_WEIGH_EDGE && is_on_face(l, row, true))) {
            for (int64_t x = 0, end = 0; x < l->width; x = end) {
                uint32_t *weight = &weights[labels[x * l->channels]];
                end = end_of_run(l, labels, x);
                *weight = (uint32_t)pxf_min(*weight + end - x, rule->least);
            }
        } else if (rule->weight == PXF_WEIGH_EDGE) {
            for (int64_t x = 0; x < l->width; x += pxf_max(l->width - 1, 1))
                weights[labels[x * l->channels]] |= is_at_end(l->box.x, x, l->pass->filtered.width, true);
        } else if (rule->weight == PXF_WEIGH_SEEDS) {
            for (int64_t i = 0; i < l->width * l->channels; i += l->channels)
                if (samples[i] >= PXF_LEAST_SEED)
                    weights[labels[i]] = 1;
        }
    }
}

/* The runs have their labels for groups so far. Sets `groups` to 1 for those labels. */
static pxf_status add_runs(const layer *l, uint32_t *groups, pxf_seams *seams, pxf_error *error) {
    for (int64_t row = 0; row < l->rows; row++) {
        const uint32_t *labels = l->labels + row_start(l, row);
        const bool is_whole = is_on_face(l, row, false);
        PXF_TRY(pxf_seams_reserve(seams, 0, is_whole ? l->width : 2, error));
        for (int64_t x = 0, end = 0; x < l->width; x = is_whole ? end : pxf_max(end, l->width - 1)) {
            const uint32_t own = labels[x * l->channels];
            end = is_whole ? end_of_run(l, labels, x) : x + 1;
            if (!own || !(is_whole || is_at_end(l->box.x, x, l->pass->filtered.width, false)))
                continue;
            groups[own] = 1;
            seams->runs[seams->run_count++] =
                (pxf_seam_run){row_number(l, row), (int32_t)(l->box.x.first + x), (int32_t)(l->box.x.first + end), own};
        }
    }
    return PXF_OK;
}

/* Labels rise with their first pixels, so those that start in a row are the ones above all earlier rows'. Replaces each
 * 1 in `groups` by the label's group. */
static pxf_status add_groups(const layer *l, const uint32_t *weights, uint32_t *groups, pxf_seams *seams,
                             pxf_error *error) {
    const bool numbers = l->pass->objects.weight == PXF_WEIGH_NOTHING;
    for (int64_t row = 0, next = 1; row < l->rows && next <= l->count; row++) {
        const int64_t last = greatest_label(l, row);
        PXF_TRY(pxf_seams_reserve(seams, pxf_max(last - next + 1, 0), 0, error));
        for (bool extends = false; next <= last; next++) {
            const bool is_on_seam = groups[next];
            if (!is_on_seam && extends) {
                seams->groups[seams->group_count - 1].count++;
            } else if (is_on_seam || numbers) {
                groups[next] = (uint32_t)seams->group_count++;
                seams->groups[groups[next]] = (pxf_object_group){
                    row_number(l, row), weights[next], (uint32_t)l->box.x.first, (uint32_t)next, 1, groups[next]};
            }
            extends = numbers && !is_on_seam;
        }
    }
    return PXF_OK;
}

static pxf_status find_seams_of(const layer *l, uint32_t *tables, pxf_seams *seams, pxf_error *error) {
    uint32_t *weights = tables, *groups = tables + l->count + 1;
    const int64_t first_run = seams->run_count;
    weigh(l, weights);
    PXF_TRY(add_runs(l, groups, seams, error));
    PXF_TRY(add_groups(l, weights, groups, seams, error));
    for (int64_t i = first_run; i < seams->run_count; i++)
        seams->runs[i].group = groups[seams->runs[i].group];
    return pxf_check_interrupt(error);
}

pxf_status pxf_labeller_find_seams(pxf_labeller *labeller, pxf_part_box box, const pxf_image *part, pxf_seams *seams,
                                   pxf_error *error) {
    PXF_TRY(label(labeller, part, error));
    for (int64_t i = 0; i < layer_count(labeller); i++) {
        const layer l = layer_at(labeller, box, part, i);
        uint32_t *tables = calloc(2 * ((size_t)l.count + 1), sizeof *tables);
        const pxf_status status =
            tables ? find_seams_of(&l, tables, seams, error) : pxf_fail_memory(error, "a part's labels");
        free(tables);
        PXF_TRY(status);
    }
    return PXF_OK;
}

/* Fills `table` with each label's result, and moves `*group` past those of this layer. */
static pxf_status tabulate(const layer *l, const pxf_object_group **group, const pxf_object_group *end, uint32_t *table,
                           pxf_error *error) {
    const pxf_object_rule *rule = &l->pass->objects;
    const bool numbers = rule->weight == PXF_WEIGH_NOTHING;
    weigh(l, table);
    for (; *group < end && (*group)->row <= row_number(l, l->rows - 1); ++*group) {
        const pxf_object_group own = **group;
        if ((int64_t)own.label + own.count > (int64_t)l->count + 1)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "the part is not the one whose seams were joined");
        for (uint32_t k = 0; k < own.count; k++)
            table[own.label + k] = numbers ? (uint32_t)own.value + k : (uint32_t)pxf_min(own.value, rule->least);
    }
    table[0] = 0;
    for (int64_t i = 0; !numbers && i <= l->count; i++)
        table[i] = (table[i] >= rule->least) != rule->inverted ? UINT8_MAX : 0;
    return PXF_OK;
}

static void look_up(const layer *l, const uint32_t *table, const pxf_image *result) {
    const uint32_t *labels = l->labels;
    const int64_t end = row_start(l, l->rows), step = l->channels;
    if (result->shape.type == PXF_U32) {
        uint32_t *to = (uint32_t *)pxf_image_row(result, 0, 0) + l->offset;
        for (int64_t i = 0; i < end; i += step)
            to[i] = table[labels[i]];
    } else {
        uint8_t *to = (uint8_t *)pxf_image_row(result, 0, 0) + l->offset;
        for (int64_t i = 0; i < end; i += step)
            to[i] = (uint8_t)table[labels[i]];
    }
}

pxf_status pxf_labeller_map(pxf_labeller *labeller, pxf_part_box box, const pxf_image *part,
                            const pxf_object_group *groups, int64_t group_count, const pxf_image *result,
                            pxf_error *error) {
    PXF_TRY(label(labeller, part, error));
    const pxf_object_group *end = group_count ? groups + group_count : groups;
    for (int64_t i = 0; i < layer_count(labeller); i++) {
        const layer l = layer_at(labeller, box, part, i);
        uint32_t *table = calloc((size_t)l.count + 1, sizeof *table);
        const pxf_status status =
            table ? tabulate(&l, &groups, end, table, error) : pxf_fail_memory(error, "a part's labels");
        if (status == PXF_OK)
            look_up(&l, table, result);
        free(table);
        PXF_TRY(status);
    }
    return pxf_check_interrupt(error);
}
