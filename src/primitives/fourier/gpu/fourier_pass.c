/* The launches of a Fourier pass: host code for kernels/transform.cl and kernels/unfold.cl. */
#include "backends/gpu/recipe_parts.h"
#include "core/memory.h"
#include "primitives/fourier/fourier_tables.h"
#include "primitives/fourier/gpu/transform_steps.h"
#include "primitives/fourier/gpu/transform_tables.h"
#include "primitives/point/gpu/program_source.h"

enum {
    UNFOLD_ROWS = 4, /* a sector of a column */
    /* The numbers that a thread loads or stores at a time. */
    USUAL_BATCH = 4,
    LONGEST_BATCH = 11,
    /* Of the channels that share a block, and of all their rows: two such blocks fit in an H100's multiprocessor. */
    MOST_CHANNELS = 8,
    MOST_CHANNEL_PLACES = 13000,
    WIDE_TILES_FROM = 32 /* a narrower image would leave too much of its last tile empty */
};

/* The inverse transform's factor is applied on the way in. In a filter each sweep takes its own share, which keeps the
 * sums within the range of the samples. The rows also take the half by which a pair of them is parted. */
static float input_scale(const pxf_fourier *fourier, pxf_sweep_kind kind) {
    const bool filters = fourier->mode == PXF_FOURIER_FILTER;
    if (kind != PXF_SWEEP_COLUMNS)
        return (float)(0.5 / (filters ? fourier->width : 1));
    if (fourier->mode == PXF_FOURIER_INVERSE)
        return (float)(1 / ((double)fourier->width * fourier->height));
    return (float)(1.0 / (filters ? fourier->height : 1));
}

static pxf_transform_plan plan_of(const pxf_fourier *fourier, pxf_sweep_kind kind) {
    pxf_transform_plan plan = {.width = fourier->width,
                               .height = fourier->height,
                               .left = fourier->left,
                               .top = fourier->top,
                               .planes = pxf_fourier_planes(fourier),
                               .scale = input_scale(fourier, kind)};
    /* On the way back, rows of padding are of no use. */
    const bool backward = kind == PXF_SWEEP_ROWS_BACKWARD;
    plan.first_pair = backward ? fourier->top / 2 : 0;
    plan.pairs =
        (int)pxf_divide_up(backward ? fourier->top + fourier->input.height : fourier->height, 2) - plan.first_pair;
    const int64_t columns = pxf_round_up(fourier->width / 2 + 1, PXF_SECTOR_COLUMNS);
    plan.line_count = (kind == PXF_SWEEP_COLUMNS ? columns : plan.pairs) * plan.planes * fourier->input.batch;
    return plan;
}

/* No less than what a program keeps in local memory. */
static int32_t local_bytes_of(const pxf_point_program *program) {
    int64_t bytes = program->instruction_count * (int64_t)sizeof(uint32_t) + 16;
    for (int32_t i = 0; i < program->table_count; i++)
        bytes += (int64_t)pxf_table_bytes(&program->tables[i]) + 16;
    return (int32_t)pxf_min(bytes, PXF_MAX_LOCAL_CONSTANT_BYTES);
}

static const pxf_line_plan *line_of(const pxf_sweeps *sweeps, pxf_sweep_kind kind) {
    return kind == PXF_SWEEP_COLUMNS ? &sweeps->column : &sweeps->row;
}

/* The lines that share sectors and are worth a larger block: two columns, or the channels of large pixels. A sector
 * that is read in parts stays in the cache, but each part written is a transaction. */
static int32_t neighbours_of(const pxf_pass *pass, pxf_sweep_kind kind) {
    if (kind == PXF_SWEEP_COLUMNS)
        return PXF_SECTOR_COLUMNS;
    const pxf_fourier *fourier = &pass->fourier;
    const pxf_type stored = pass->store.per_sample ? pxf_point_type(&pass->store) : PXF_F32;
    const int32_t planes = pxf_fourier_planes(fourier);
    const bool large = kind == PXF_SWEEP_ROWS ? planes * pxf_type_size(fourier->input.type) >= 32
                                              : planes * pxf_type_size(stored) >= 8;
    int32_t lines = large ? MOST_CHANNELS : 1;
    while (lines > 1 && (planes % lines || lines * fourier->width > MOST_CHANNEL_PLACES))
        lines--;
    return lines;
}

/* Tiles of two sectors speed the rows up, and cost the columns less than that if a block takes whole sectors. */
static void lay_out_work(pxf_sweeps *s) {
    const pxf_fourier *fourier = s->fourier;
    const bool wide = s->column.unrolled && s->blocks[PXF_SWEEP_COLUMNS].lines > 1 && fourier->width >= WIDE_TILES_FROM;
    s->tile_columns = wide ? 2 * PXF_SECTOR_COLUMNS : PXF_SECTOR_COLUMNS;
    const int64_t planes = pxf_fourier_planes(fourier) * fourier->input.batch;
    for (pxf_sweep_kind kind = 0; kind < PXF_SWEEP_KINDS; kind++) {
        pxf_transform_plan *plan = &s->plans[kind];
        plan->plane_pairs = pxf_round_up(fourier->width / 2 + 1, s->tile_columns) * pxf_divide_up(fourier->height, 2);
        plan->maxima_at = planes * plan->plane_pairs * 2 * (int64_t)sizeof(pxf_complex);
        plan->far_at = pxf_round_up(plan->maxima_at + planes * (int64_t)sizeof(uint32_t), 128);
        const pxf_line_plan *line = line_of(s, kind);
        const int64_t far_places = pxf_line_is_far(line) ? s->blocks[kind].count * line->padded : 0;
        s->work_bytes = pxf_max(s->work_bytes, plan->far_at + far_places * (int64_t)sizeof(pxf_complex));
    }
}

static pxf_sweeps sweeps_of(const pxf_gpu_traits *traits, const pxf_pass *pass) {
    const pxf_fourier *fourier = &pass->fourier;
    const int32_t program_bytes = (int32_t)pxf_max(local_bytes_of(&pass->load), local_bytes_of(&pass->store));
    pxf_sweeps s = {.traits = traits, .fourier = fourier};
    for (pxf_sweep_kind kind = 0; kind < PXF_SWEEP_KINDS; kind++)
        s.plans[kind] = plan_of(fourier, kind);
    s.row = pxf_line_plan_of(traits, fourier->width, s.plans[PXF_SWEEP_ROWS].line_count, program_bytes);
    s.column = pxf_line_plan_of(traits, fourier->height, s.plans[PXF_SWEEP_COLUMNS].line_count, program_bytes);
    for (pxf_sweep_kind kind = 0; kind < PXF_SWEEP_KINDS; kind++) {
        s.blocks[kind] = pxf_line_blocks_of(traits, line_of(&s, kind), s.plans[kind].line_count,
                                            neighbours_of(pass, kind), program_bytes);
        s.plans[kind].block_lines = s.blocks[kind].lines;
    }
    lay_out_work(&s);
    return s;
}

/* The lines of all images are numbered as one. */
static void adjust_lines(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch, (void)images;
    a->batch = 1;
}

/* What an unrolled kernel is compiled for, besides its steps. The other side of the image and the batch count only
 * through the lines that a block takes, and the padding only in whole strides of the outermost stage. */
static void settle(pxf_text *macros, const pxf_sweeps *sweeps, pxf_sweep_kind kind, const pxf_transform_plan *plan) {
    const pxf_line_plan *line = line_of(sweeps, kind);
    const int32_t stride = line->length / line->radices[0];
    pxf_text_append(macros, " p.length = p.line_length = p.%s = %d, p.block_lines = %d, p.skew_shift = %d, ",
                    kind == PXF_SWEEP_COLUMNS ? "height" : "width", line->length, plan->block_lines, plan->skew_shift);
    if (kind == PXF_SWEEP_COLUMNS)
        pxf_text_append(macros, "p.shape = %d, p.term_count = %d", plan->shape, plan->term_count);
    else
        pxf_text_append(macros, "p.planes = %d, p.inner_first = %d, p.inner_end = %d", plan->planes,
                        (int)pxf_round_up(plan->left, stride),
                        (int)(plan->left + sweeps->fourier->input.width) / stride * stride);
}

/* An unrolled row takes its frequencies in few batches of like length. */
static int64_t batch_length(const pxf_sweeps *sweeps, pxf_sweep_kind kind) {
    if (kind == PXF_SWEEP_COLUMNS || !sweeps->row.unrolled)
        return USUAL_BATCH;
    const pxf_line_blocks *blocks = &sweeps->blocks[kind];
    const int64_t each = pxf_divide_up(sweeps->row.length / 2 + 1, blocks->threads / blocks->lines);
    return pxf_divide_up(each, pxf_divide_up(each, LONGEST_BATCH));
}

static pxf_line_job job_of(pxf_fourier_mode mode, pxf_sweep_kind kind) {
    if (kind != PXF_SWEEP_COLUMNS)
        return (pxf_line_job){.forward = kind == PXF_SWEEP_ROWS, .backward = kind != PXF_SWEEP_ROWS};
    return (pxf_line_job){.forward = mode != PXF_FOURIER_INVERSE,
                          .backward = mode == PXF_FOURIER_INVERSE || mode == PXF_FOURIER_FILTER,
                          .reports = mode == PXF_FOURIER_SPECTRUM};
}

/* A sweep that meets an image takes its program, and the shape of that program's first source; the others take NULL. A
 * store program here takes one sample at a time. */
static pxf_status transform_launch(pxf_launch *launch, const pxf_sweeps *sweeps, pxf_sweep_kind kind,
                                   const pxf_point_program *program, const pxf_shape *source, pxf_error *error) {
    const pxf_line_plan *line = line_of(sweeps, kind);
    const pxf_line_blocks *blocks = &sweeps->blocks[kind];
    const pxf_line_job job = job_of(sweeps->fourier->mode, kind);
    pxf_kernel_arguments *a = &launch->arguments;
    launch->adjust = adjust_lines;
    launch->sized_local_bytes =
        sweeps->traits->sized_local_bytes ? blocks->near_places * (int32_t)sizeof(pxf_complex) : 0;
    a->width = sweeps->fourier->input.width;
    a->height = (int)sweeps->fourier->input.height;
    a->blocks_across = (unsigned)blocks->count;
    a->blocks_down = 1;
    a->own.plan = sweeps->plans[kind];

    pxf_kernel_builder builder = {0};
    const pxf_point_role role = kind == PXF_SWEEP_ROWS_BACKWARD ? PXF_ROLE_POINT : PXF_ROLE_LOAD;
    const pxf_item_program item = program ? pxf_item_program_of(program, role, source) : (pxf_item_program){0};
    pxf_kernel_add_programs(&builder, &item, program ? 1 : 0);
    pxf_kernel_add_steps(&builder, line, job, &a->own.plan);
    pxf_add_sweep_tables(&builder, sweeps, kind, &a->own.plan);

    pxf_text_append(&builder.macros, "#define SETTLE(p)");
    if (line->unrolled)
        settle(&builder.macros, sweeps, kind, &a->own.plan);
    pxf_text_append(&builder.macros, "\n");
    pxf_kernel_define(&builder, "TILE_COLUMNS", sweeps->tile_columns);
    pxf_kernel_define(&builder, "UNROLLED", line->unrolled);
    pxf_kernel_define(&builder, "NEAR_PLACES", blocks->most_places);
    pxf_kernel_define(&builder, "AT_ONCE", batch_length(sweeps, kind));
    pxf_kernel_define(&builder, "FAR", pxf_line_is_far(line));
    pxf_kernel_define(&builder, "FROM_SAMPLES", job.forward);
    pxf_kernel_define(&builder, "TO_SAMPLES", job.backward);
    pxf_kernel_define(&builder, "FILTER", job.forward && job.backward);
    pxf_kernel_define(&builder, "SPECTRUM", job.reports);
    const char *const files[] = {pxf_text_of_response_math_h,
                                 pxf_text_of_butterflies_h,
                                 pxf_text_of_transform_image_h,
                                 pxf_text_of_transform_line_h,
                                 kind == PXF_SWEEP_COLUMNS ? pxf_text_of_transform_columns_h
                                                           : pxf_text_of_transform_rows_h,
                                 pxf_text_of_transform_h,
                                 pxf_text_of_transform_cl,
                                 NULL};
    return pxf_kernel_finish(&builder, sweeps->traits, blocks->threads, blocks->resident, files, launch, error);
}

/* Turns the half spectrum that the rows and the columns leave into the result of FORWARD or SPECTRUM. */
static pxf_status unfold_launch(pxf_launch *launch, const pxf_sweeps *sweeps, const pxf_point_program *store,
                                pxf_error *error) {
    const pxf_fourier *fourier = sweeps->fourier;
    launch->arguments.channels = fourier->result.channels;
    launch->arguments.blocks_across = (unsigned)pxf_divide_up(fourier->width, PXF_MIN_THREADS / UNFOLD_ROWS);
    launch->arguments.blocks_down = (unsigned)pxf_divide_up(fourier->height, UNFOLD_ROWS);
    launch->arguments.own.plan = sweeps->plans[PXF_SWEEP_ROWS];

    pxf_kernel_builder builder = {0};
    const pxf_item_program item = pxf_item_program_of(store, PXF_ROLE_POINT, &fourier->result);
    pxf_kernel_add_programs(&builder, &item, 1);
    pxf_add_unfold_tables(&builder, sweeps, &launch->arguments.own.plan);
    pxf_kernel_define(&builder, "TILE_COLUMNS", sweeps->tile_columns);
    pxf_kernel_define(&builder, "BLOCK_ROWS", UNFOLD_ROWS);
    pxf_kernel_define(&builder, "SPECTRUM", fourier->mode == PXF_FOURIER_SPECTRUM);
    const char *const files[] = {pxf_text_of_butterflies_h, pxf_text_of_transform_image_h, pxf_text_of_unfold_cl, NULL};
    return pxf_kernel_finish(&builder, sweeps->traits, PXF_MIN_THREADS, 4, files, launch, error);
}

pxf_status pxf_add_fourier_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "a kernel for each sweep";
    const pxf_shape *result = &pass->fourier.result;
    const pxf_sweeps sweeps = sweeps_of(&recipe->traits, pass);
    const int32_t source = pass->load.sources[0];
    const pxf_shape *shape = pxf_recipe_shape(recipe, source);
    const int32_t work = pxf_recipe_add_memory(recipe, result, sweeps.work_bytes, PXF_WORK_SLOT);

    const pxf_line_job columns = job_of(pass->fourier.mode, PXF_SWEEP_COLUMNS);
    if (columns.forward)
        PXF_TRY(transform_launch(pxf_recipe_add_launch(recipe, source, source, work), &sweeps, PXF_SWEEP_ROWS,
                                 &pass->load, shape, error));
    PXF_TRY(transform_launch(pxf_recipe_add_launch(recipe, source, source, work), &sweeps, PXF_SWEEP_COLUMNS,
                             columns.forward ? NULL : &pass->load, shape, error));

    /* A line of the sweep back is one channel. A store program that needs several runs afterwards, by itself. */
    const bool fuses = !columns.backward || pass->store.per_sample || result->channels == 1;
    const int32_t target =
        fuses ? pass->target : pxf_recipe_add_buffer(recipe, pxf_scratch_layout(result), PXF_IMAGE_SLOT);
    pxf_launch *last = pxf_recipe_add_launch(recipe, work, pxf_side_of(&pass->store, work), target);
    last->work = work;
    if (!columns.backward)
        return unfold_launch(last, &sweeps, &pass->store, error);
    PXF_TRY(transform_launch(last, &sweeps, PXF_SWEEP_ROWS_BACKWARD, fuses ? &pass->store : pxf_copy_program(PXF_F32),
                             result, error));
    return fuses ? PXF_OK : pxf_recipe_add_point(recipe, &pass->store, target, pass->target, error);
}
