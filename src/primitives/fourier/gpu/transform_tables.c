#include "primitives/fourier/gpu/transform_tables.h"

#include <stdlib.h>
#include <string.h>

static void *add_table(pxf_kernel_builder *builder, int64_t count, size_t size, pxf_index *at) {
    size_t offset;
    void *table = pxf_kernel_reserve(builder, (size_t)count * size, &offset);
    *at = (pxf_index)offset;
    return table;
}

static int32_t *borrow_numbers(pxf_kernel_builder *builder, int32_t count) {
    int32_t *numbers = calloc((size_t)count, sizeof *numbers);
    builder->failed |= !numbers;
    return numbers;
}

/* The frequency of each column of the half spectrum, to be freed. Their order keeps neighbouring threads out of each
 * other's banks or, along a far line, in each other's sectors. */
static int32_t *list_columns(pxf_kernel_builder *builder, const pxf_line_plan *row) {
    int32_t *frequencies = borrow_numbers(builder, row->length / 2 + 1);
    for (int32_t visit = 0, column = 0; frequencies && visit < row->length; visit++) {
        const int32_t place = pxf_line_is_far(row) ? visit : pxf_line_place_of_visit(row, visit);
        const int32_t frequency = pxf_line_frequency(row, place);
        if (frequency <= row->length / 2)
            frequencies[column++] = frequency;
    }
    return frequencies;
}

static void list_places(const pxf_line_plan *line, int32_t *places) {
    for (int32_t place = 0; places && place < line->length; place++)
        places[pxf_line_frequency(line, place)] = place;
}

static void add_mirrored(pxf_kernel_builder *builder, const pxf_line_plan *row, const int32_t *columns,
                         pxf_transform_plan *plan) {
    const int32_t width = row->length;
    int32_t *places = borrow_numbers(builder, width);
    list_places(row, places);
    pxf_mirrored *table = add_table(builder, width / 2 + 1, sizeof *table, &plan->mirrored_at);
    for (int32_t i = 0; places && table && i <= width / 2; i++)
        table[i] = (pxf_mirrored){places[columns[i]], places[(width - columns[i]) % width]};
    free(places);
}

static void add_padding(pxf_kernel_builder *builder, const pxf_fourier *fourier, pxf_transform_plan *plan) {
    const int64_t height = fourier->input.height;
    int32_t *table = add_table(builder, fourier->width + fourier->height - height, sizeof *table, &plan->padding_at);
    for (int32_t x = 0; table && x < fourier->width; x++)
        *table++ = (int32_t)pxf_border_index(x - fourier->left, fourier->input.width, fourier->border);
    for (int32_t y = -fourier->top; table && y < fourier->height - fourier->top; y++)
        if (y < 0 || y >= height)
            *table++ = (int32_t)pxf_border_index(y, height, fourier->border);
    float *fill = add_table(builder, PXF_MAX_CHANNELS, sizeof *fill, &plan->fill_at);
    if (fill)
        memcpy(fill, fourier->fill, sizeof fourier->fill);
}

static void add_response(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, const int32_t *columns,
                         pxf_transform_plan *plan) {
    const pxf_response *response = &sweeps->fourier->response;
    const int32_t column_count = plan->width / 2 + 1, height = plan->height;
    plan->shape = (int)response->shape;
    plan->term_count = response->term_count;
    plan->order = response->order;
    memcpy(plan->mix, response->mix, sizeof plan->mix);
    float *table = add_table(builder, (int64_t)response->term_count * column_count, sizeof *table, &plan->across_at);
    for (int32_t term = 0; table && term < response->term_count; term++)
        for (int32_t i = 0; i < column_count; i++)
            *table++ = response->across[term][columns[i]];

    int32_t *frequencies = borrow_numbers(builder, height);
    for (int32_t visit = 0; frequencies && visit < height; visit++)
        frequencies[visit] = pxf_line_frequency(&sweeps->column, pxf_line_place_of_visit(&sweeps->column, visit));
    const int64_t count = response->term_count ? response->term_count : column_count;
    table = add_table(builder, count * height, sizeof *table, &plan->down_at);
    for (int64_t i = 0; frequencies && table && i < count; i++) {
        const float *down = response->term_count ? response->down[i] : response->mask + (int64_t)columns[i] * height;
        for (int32_t visit = 0; visit < height; visit++)
            *table++ = down[frequencies[visit]];
    }
    free(frequencies);
}

static void add_inverse_tables(pxf_kernel_builder *builder, const pxf_line_plan *column, const int32_t *columns,
                               pxf_transform_plan *plan) {
    int32_t *table = add_table(builder, plan->width / 2 + 1, sizeof *table, &plan->kx_at);
    if (table)
        memcpy(table, columns, (size_t)(plan->width / 2 + 1) * sizeof *table);
    table = add_table(builder, plan->height, sizeof *table, &plan->frequencies_at);
    for (int32_t place = 0; table && place < plan->height; place++)
        table[place] = pxf_line_frequency(column, place);
}

void pxf_add_sweep_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_sweep_kind kind,
                          pxf_transform_plan *plan) {
    int32_t *columns = list_columns(builder, &sweeps->row);
    if (!columns)
        return;
    if (kind != PXF_SWEEP_COLUMNS)
        add_mirrored(builder, &sweeps->row, columns, plan);
    else if (sweeps->fourier->mode == PXF_FOURIER_FILTER)
        add_response(builder, sweeps, columns, plan);
    else if (sweeps->fourier->mode == PXF_FOURIER_INVERSE)
        add_inverse_tables(builder, &sweeps->column, columns, plan);
    else
        list_places(&sweeps->column, add_table(builder, plan->height, sizeof(int32_t), &plan->frequencies_at));
    if (kind == PXF_SWEEP_ROWS)
        add_padding(builder, sweeps->fourier, plan);
    free(columns);
}

void pxf_add_unfold_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_transform_plan *plan) {
    int32_t *columns = list_columns(builder, &sweeps->row);
    int32_t *table = add_table(builder, plan->width / 2 + 1, sizeof *table, &plan->kx_at);
    for (int32_t i = 0; columns && table && i <= plan->width / 2; i++)
        table[columns[i]] = i;
    free(columns);
}
