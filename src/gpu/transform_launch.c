/* The host's half of kernels/transform.cl and kernels/unfold.cl. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "gpu/launch.h"
#include "gpu/program_source.h"
#include "gpu/transform_steps.h"
#include "plan/fourier_tables.h"

enum {
    /* Five blocks with this many near numbers fit in an H100's multiprocessor. Longer lines are still worth keeping
     * near up to two blocks, which make up for it with more threads. */
    USUAL_NEAR_PLACES = 5120,
    MOST_NEAR_PLACES = 12800,
    MIN_LANES = 4,  /* threads to a line: a sector of a column */
    UNFOLD_ROWS = 4 /* likewise */
};

/* One sweep's lines and blocks. */
typedef struct sweep {
    pxf_transform_plan plan;
    pxf_line_plan line;
    int32_t near_places, threads, resident_blocks;
    int64_t blocks;
} sweep;

static pxf_transform_plan common_plan(const pxf_fourier *fourier) {
    pxf_transform_plan plan = {.width = fourier->width,
                               .height = fourier->height,
                               .left = fourier->left,
                               .top = fourier->top,
                               .planes = pxf_fourier_planes(fourier),
                               .plane_pairs = pxf_round_up(fourier->width / 2 + 1, PXF_TILE_COLUMNS) *
                                              pxf_divide_up(fourier->height, 2)};
    const int64_t planes = plan.planes * fourier->input.batch;
    plan.maxima_at = planes * plan.plane_pairs * 2 * (int64_t)sizeof(pxf_complex);
    plan.far_at = pxf_round_up(plan.maxima_at + planes * (int64_t)sizeof(uint32_t), 128);
    return plan;
}

/* A near number takes 8.5 bytes with its share of the skew. */
static int32_t places_within(int32_t local_bytes, int32_t most) {
    const int32_t other_locals = PXF_MAX_LOCAL_CONSTANT_BYTES + 1280;
    return (int32_t)pxf_min((local_bytes - other_locals) * 2 / 17 / 16 * 16, most);
}

/* The inverse transform's factor is applied on the way in. In a filter each sweep takes its own share, which keeps the
 * sums within the range of the samples. */
static float input_scale(const pxf_fourier *fourier, pxf_transform_sweep kind) {
    if (fourier->mode == PXF_FOURIER_FILTER)
        return (float)(1.0 / (kind == PXF_SWEEP_COLUMNS ? fourier->height : fourier->width));
    return fourier->mode == PXF_FOURIER_INVERSE ? (float)(1 / ((double)fourier->width * fourier->height)) : 1;
}

static sweep size_sweep(const pxf_gpu_traits *traits, const pxf_fourier *fourier, pxf_transform_sweep kind) {
    sweep s = {.plan = common_plan(fourier)};
    const bool backward = kind == PXF_SWEEP_ROWS_BACKWARD;
    s.plan.scale = input_scale(fourier, kind);
    /* On the way back, rows of padding are of no use. */
    s.plan.first_pair = backward ? fourier->top / 2 : 0;
    s.plan.pairs =
        (int)pxf_divide_up(backward ? fourier->top + fourier->input.height : fourier->height, 2) - s.plan.first_pair;
    const int64_t plane_lines = kind == PXF_SWEEP_COLUMNS ? fourier->width / 2 + 1 : s.plan.pairs;
    s.plan.line_count = plane_lines * s.plan.planes * fourier->input.batch;

    const int32_t length = kind == PXF_SWEEP_COLUMNS ? fourier->height : fourier->width;
    const int64_t most_lines = pxf_min(PXF_MIN_THREADS / MIN_LANES, s.plan.line_count / traits->compute_units);
    s.near_places = places_within(traits->local_bytes, USUAL_NEAR_PLACES);
    s.line = pxf_line_plan_of(length, s.near_places, most_lines);
    s.threads = PXF_MIN_THREADS;
    s.resident_blocks = 5;
    if (pxf_line_is_far(&s.line) && traits->sized_local_bytes) {
        const pxf_line_plan wide =
            pxf_line_plan_of(length, places_within(traits->sized_local_bytes, MOST_NEAR_PLACES), 1);
        if (!pxf_line_is_far(&wide)) {
            s.line = wide;
            s.threads = 2 * PXF_MIN_THREADS;
            s.resident_blocks = 3;
        }
    }
    s.blocks = pxf_min(pxf_divide_up(s.plan.line_count, s.line.block_lines), INT32_MAX);
    if (pxf_line_is_far(&s.line)) {
        /* These kernels need more registers. */
        s.resident_blocks = 4;
        s.blocks = pxf_min(s.blocks, (int64_t)s.resident_blocks * traits->compute_units);
    }
    return s;
}

int64_t pxf_transform_work_bytes(const pxf_gpu_traits *traits, const pxf_fourier *fourier) {
    int64_t bytes = 0;
    /* The way back has no more lines than the way there. */
    for (pxf_transform_sweep kind = PXF_SWEEP_ROWS; kind <= PXF_SWEEP_COLUMNS; kind++) {
        const sweep s = size_sweep(traits, fourier, kind);
        const int64_t far_places = pxf_line_is_far(&s.line) ? s.blocks * s.line.padded : 0;
        bytes = pxf_max(bytes, s.plan.far_at + far_places * (int64_t)sizeof(pxf_complex));
    }
    return bytes;
}

static void *add_table(pxf_kernel_builder *builder, int64_t count, size_t size, pxf_index *at) {
    size_t offset;
    void *table = pxf_kernel_reserve(builder, (size_t)count * size, &offset);
    *at = (pxf_index)offset;
    return table;
}

typedef enum column_table {
    MIRRORED_PLACES,
    FREQUENCY_OF_COLUMN,
    COLUMN_OF_FREQUENCY
} column_table;

/* The half spectrum's columns are in the order of their places in a transformed row, which keeps neighbouring threads
 * out of each other's banks. */
static void add_column_table(pxf_kernel_builder *builder, const pxf_line_plan *row, column_table kind, pxf_index *at) {
    const int32_t width = row->length;
    int32_t *places = malloc((size_t)width * sizeof *places);
    void *table =
        add_table(builder, width / 2 + 1, kind == MIRRORED_PLACES ? sizeof(pxf_mirrored) : sizeof(int32_t), at);
    builder->failed |= !places;
    for (int32_t place = 0; places && place < width; place++)
        places[pxf_line_frequency(row, place)] = place;
    for (int32_t place = 0, column = 0; places && table && place < width; place++) {
        const int32_t frequency = pxf_line_frequency(row, place);
        if (frequency > width / 2)
            continue;
        if (kind == MIRRORED_PLACES)
            ((pxf_mirrored *)table)[column] = (pxf_mirrored){place, places[(width - frequency) % width]};
        else if (kind == FREQUENCY_OF_COLUMN)
            ((int32_t *)table)[column] = frequency;
        else
            ((int32_t *)table)[frequency] = column;
        column++;
    }
    free(places);
}

static void add_padding(pxf_kernel_builder *builder, sweep *s, const pxf_fourier *fourier) {
    int32_t *columns = add_table(builder, fourier->width, sizeof *columns, &s->plan.padding_at);
    for (int32_t x = 0; columns && x < fourier->width; x++)
        columns[x] = (int32_t)pxf_border_index(x - fourier->left, fourier->input.width, fourier->border);
    float *fill = add_table(builder, PXF_MAX_CHANNELS, sizeof *fill, &s->plan.fill_at);
    if (fill)
        memcpy(fill, fourier->fill, sizeof fourier->fill);
}

/* Adds `count` columns of numbers, each rearranged from the order of frequencies to that of places. */
static void add_by_place(pxf_kernel_builder *builder, const sweep *s, float *const *separate, const float *joined,
                         int64_t count, pxf_index *at) {
    const int64_t height = s->plan.height;
    float *table = add_table(builder, count * height, sizeof *table, at);
    if (builder->failed)
        return;
    const int32_t *frequencies = (const int32_t *)(builder->constants + s->plan.frequencies_at);
    for (int64_t i = 0; i < count; i++) {
        const float *column = separate ? separate[i] : joined + i * height;
        for (int64_t place = 0; place < height; place++)
            *table++ = column[frequencies[place]];
    }
}

static void add_response(pxf_kernel_builder *builder, sweep *s, const pxf_response *response) {
    const int64_t columns = s->plan.width / 2 + 1;
    s->plan.shape = (int)response->shape;
    s->plan.term_count = response->term_count;
    s->plan.order = response->order;
    memcpy(s->plan.mix, response->mix, sizeof s->plan.mix);
    float *across = add_table(builder, response->term_count * columns, sizeof *across, &s->plan.across_at);
    for (int32_t term = 0; across && term < response->term_count; term++)
        memcpy(across + term * columns, response->across[term], (size_t)columns * sizeof *across);
    if (response->term_count)
        add_by_place(builder, s, response->down, NULL, response->term_count, &s->plan.down_at);
    else
        add_by_place(builder, s, NULL, response->mask, columns, &s->plan.mask_at);
}

static void add_column_sweep_tables(pxf_kernel_builder *builder, sweep *s, const pxf_line_plan *row,
                                    const pxf_fourier *fourier) {
    add_column_table(builder, row, FREQUENCY_OF_COLUMN, &s->plan.kx_at);
    int32_t *frequencies = add_table(builder, fourier->height, sizeof *frequencies, &s->plan.frequencies_at);
    for (int32_t place = 0; frequencies && place < fourier->height; place++)
        frequencies[place] = pxf_line_frequency(&s->line, place);
    if (fourier->mode == PXF_FOURIER_FILTER)
        add_response(builder, s, &fourier->response);
}

/* The lines of all images are numbered as one. */
static void bind_lines(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch, (void)images;
    a->batch = 1;
}

pxf_status pxf_transform_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_fourier *fourier,
                                pxf_transform_sweep kind, const pxf_program *program, const pxf_shape *source,
                                pxf_error *error) {
    sweep s = size_sweep(traits, fourier, kind);
    const bool columns = kind == PXF_SWEEP_COLUMNS, rows_back = kind == PXF_SWEEP_ROWS_BACKWARD;
    const bool filters = columns && fourier->mode == PXF_FOURIER_FILTER;
    const bool inverts = columns && fourier->mode == PXF_FOURIER_INVERSE;
    const pxf_line_job job = {.forward = !rows_back && !inverts,
                              .backward = rows_back || inverts || filters,
                              .reports = columns && fourier->mode == PXF_FOURIER_SPECTRUM};

    pxf_kernel_arguments *a = &launch->arguments;
    launch->bind = bind_lines;
    a->width = fourier->input.width;
    a->height = (int)fourier->input.height;
    a->border = (int)fourier->border;
    a->blocks_across = (unsigned)s.blocks;
    a->blocks_down = 1;
    while (s.line.block_lines << a->lane_shift < s.threads)
        a->lane_shift++;
    const int32_t places = s.line.piece * s.line.block_lines;
    launch->sized_local_bytes = traits->sized_local_bytes ? (places + places / 16) * (int32_t)sizeof(pxf_complex) : 0;

    pxf_kernel_builder builder = {0};
    const pxf_item_program item = program
                                      ? pxf_item_program_of(program, rows_back ? PXF_ROLE_POINT : PXF_ROLE_LOAD, source)
                                      : (pxf_item_program){0};
    pxf_kernel_add_programs(&builder, &item, program ? 1 : 0);
    pxf_kernel_add_steps(&builder, &s.line, job, &s.plan);
    const pxf_line_plan row = size_sweep(traits, fourier, PXF_SWEEP_ROWS).line;
    if (columns)
        add_column_sweep_tables(&builder, &s, &row, fourier);
    else
        add_column_table(&builder, &row, MIRRORED_PLACES, &s.plan.mirrored_at);
    if (kind == PXF_SWEEP_ROWS)
        add_padding(&builder, &s, fourier);
    a->own.plan = s.plan;

    pxf_kernel_define(&builder, "NEAR_PLACES", s.near_places);
    pxf_kernel_define(&builder, "FAR", pxf_line_is_far(&s.line));
    pxf_kernel_define(&builder, "COLUMNS", columns);
    pxf_kernel_define(&builder, "BACKWARD", rows_back);
    pxf_kernel_define(&builder, "FILTER", filters);
    pxf_kernel_define(&builder, "INVERSE", inverts);
    pxf_kernel_define(&builder, "SPECTRUM", job.reports);
    const char *const files[] = {pxf_text_of_response_h,
                                 pxf_text_of_butterflies_h,
                                 pxf_text_of_transform_image_h,
                                 pxf_text_of_transform_h,
                                 columns ? pxf_text_of_transform_columns_h : pxf_text_of_transform_rows_h,
                                 pxf_text_of_transform_cl,
                                 NULL};
    return pxf_kernel_finish(&builder, traits, s.threads, s.resident_blocks, files, launch, error);
}

pxf_status pxf_unfold_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_fourier *fourier,
                             const pxf_program *store, pxf_error *error) {
    launch->arguments.channels = fourier->result.channels;
    launch->arguments.blocks_across = (unsigned)pxf_divide_up(fourier->width, PXF_MIN_THREADS / UNFOLD_ROWS);
    launch->arguments.blocks_down = (unsigned)pxf_divide_up(fourier->height, UNFOLD_ROWS);

    pxf_kernel_builder builder = {0};
    const pxf_item_program item = pxf_item_program_of(store, PXF_ROLE_POINT, &fourier->result);
    const sweep rows = size_sweep(traits, fourier, PXF_SWEEP_ROWS);
    launch->arguments.own.plan = rows.plan;
    pxf_kernel_add_programs(&builder, &item, 1);
    add_column_table(&builder, &rows.line, COLUMN_OF_FREQUENCY, &launch->arguments.own.plan.kx_at);
    pxf_kernel_define(&builder, "BLOCK_ROWS", UNFOLD_ROWS);
    pxf_kernel_define(&builder, "SPECTRUM", fourier->mode == PXF_FOURIER_SPECTRUM);
    const char *const files[] = {pxf_text_of_butterflies_h, pxf_text_of_transform_image_h, pxf_text_of_unfold_cl, NULL};
    return pxf_kernel_finish(&builder, traits, PXF_MIN_THREADS, 4, files, launch, error);
}
