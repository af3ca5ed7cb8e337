/* The kernels of window sums in plain C. */
#include "backends/cpu/kernels/numbers.h"
#include "primitives/sums/cpu/kernels.h"
#include "primitives/window_math.h"

enum {
    BLOCK = 256 /* results that are summed together */
};

/* Only a column of u16 squares passes 31 bits. */
PXF_INLINE bool is_long(pxf_type type, bool of_squares) {
    return type == PXF_U16 && of_squares;
}

PXF_INLINE void slide_columns(pxf_type type, bool of_squares, void *restrict columns, const pxf_slide *lines) {
    for (int64_t i = 0; i < lines->count; i++) {
        const int64_t gained = pxf_get_integer(type, lines->entering, i),
                      lost = lines->leaving ? pxf_get_integer(type, lines->leaving, i) : 0;
        const int64_t change = of_squares ? gained * gained - lost * lost : gained - lost;
        if (is_long(type, of_squares))
            ((int64_t *)columns)[i] += change;
        else
            ((int32_t *)columns)[i] += (int32_t)change;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): vector code writes to `totals` */
static void settle(const pxf_running_sum *running, char *totals, int64_t count) {
    (void)running;
    (void)totals;
    (void)count;
}

static void slide(const pxf_running_sum *running, char *totals, const pxf_slide *lines) {
    if (running->type == PXF_U8 && running->of_squares)
        slide_columns(PXF_U8, true, totals, lines);
    else if (running->type == PXF_U8)
        slide_columns(PXF_U8, false, totals, lines);
    else if (running->of_squares)
        slide_columns(PXF_U16, true, totals, lines);
    else
        slide_columns(PXF_U16, false, totals, lines);
}

PXF_INLINE int64_t column_sum(pxf_type type, bool of_squares, const pxf_box_row *row, int64_t i) {
    const void *columns = row->totals[of_squares];
    return is_long(type, of_squares) ? ((const int64_t *)columns)[i] : ((const int32_t *)columns)[i];
}

PXF_INLINE void put_statistic(pxf_statistic statistic, const pxf_box *box, const pxf_box_row *row, int64_t i,
                              const int64_t totals[2]) {
    const pxf_sums *sums = &box->sums;
    const pxf_type type = sums->window.shape.type;
    if (statistic == PXF_ROUNDED_MEAN) {
        /* The area is odd, so no mean is nearer to a half than 1 / (2 area): far beyond a double's error. */
        pxf_put_integer(type, row->results, i, (int32_t)((double)totals[0] * (1.0 / box->area) + 0.5));
    } else if (statistic == PXF_FLOAT_MEAN) {
        ((float *)row->results)[i] = pxf_multiply((float)totals[0], sums->inverse);
    } else if (statistic == PXF_ABOVE_MEAN) {
        const int64_t excess = (int64_t)box->area * pxf_get_integer(type, row->centres, i) - totals[0];
        ((uint8_t *)row->results)[i] = excess > sums->limit ? UINT8_MAX : 0;
    } else {
        ((uint8_t *)row->results)[i] =
            (uint8_t)pxf_above_spread((unsigned)pxf_get_integer(type, row->centres, i), totals[0], totals[1],
                                      type == PXF_U16, (unsigned)box->area, sums->inverse, sums->base, sums->slope);
    }
}

/* The arguments are copies, which results cannot alias. */
PXF_INLINE void evaluate_as(pxf_statistic statistic, pxf_box box, pxf_box_row row) {
    const pxf_type type = box.sums.window.shape.type;
    const int64_t channels = box.sums.window.shape.channels, reach = (box.sums.window.width - 1) * channels;
    const int kinds = statistic == PXF_ABOVE_SPREAD ? 2 : 1;
    for (int64_t c = 0; c < channels; c++) {
        int64_t totals[2] = {0};
        for (int64_t i = c; i < reach; i += channels)
            for (int k = 0; k < kinds; k++)
                totals[k] += column_sum(type, k, &row, i);
        for (int64_t i = c; i < row.count; i += channels) {
            for (int k = 0; k < kinds; k++)
                totals[k] += column_sum(type, k, &row, i + reach);
            put_statistic(statistic, &box, &row, i, totals);
            for (int k = 0; k < kinds; k++)
                totals[k] -= column_sum(type, k, &row, i);
        }
    }
}

static void evaluate(const pxf_box *box, const pxf_box_row *row) {
    PXF_FOR_STATISTIC(box->sums.statistic, evaluate_as, *box, *row);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): vector code writes to `spare` */
static void sum_floats(const pxf_window *window, char *half, const char *line, char *spare, int64_t count) {
    (void)spare;
    double *sums = (double *)half;
    memset(sums, 0, (size_t)count * 2 * sizeof *sums);
    for (int64_t x = 0; x < window->width; x++)
        for (int64_t i = 0; i < count; i++) {
            const double value = ((const float *)line)[x * window->shape.channels + i];
            sums[2 * i] += value;
            sums[2 * i + 1] += value * value;
        }
}

static void compare_floats(const pxf_sums *sums, const pxf_spread_rows *rows) {
    const unsigned area = (unsigned)(sums->window.width * sums->window.height);
    for (int row = 0; row < 2; row++)
        for (int64_t first = 0; first < rows->count; first += BLOCK) {
            const int64_t count = pxf_min(BLOCK, rows->count - first);
            double totals[2 * BLOCK] = {0};
            for (int64_t y = 0; y < sums->window.height; y++)
                for (int64_t i = 0; i < 2 * count; i++)
                    totals[i] +=
                        pxf_get_number(true, pxf_window_row(rows->window, rows->half_bytes, row + y), 2 * first + i);
            for (int64_t i = 0; i < count; i++)
                ((uint8_t *)rows->results[row])[first + i] =
                    (uint8_t)pxf_above_spread_of_floats(((const float *)rows->centres[row])[first + i], totals[2 * i],
                                                        totals[2 * i + 1], area, sums->base, sums->slope);
        }
}

static void small_box(const pxf_row_group *group) {
    const int side = group->width;
    for (int64_t i = 0; i < group->bytes; i++) {
        int rows[PXF_MOST_GROUP_ROWS + PXF_LARGEST_SMALL_SIDE] = {0}, sum = side * side / 2;
        for (int y = 0; y < group->rows + side - 1; y++) {
            for (int k = 0; k < side; k++)
                rows[y] += pxf_get_integer(PXF_U8, group->lines[y], i + k * group->pixel_bytes);
            sum += rows[y] - (y < side ? 0 : rows[y - side]);
            if (y >= side - 1)
                pxf_put_integer(PXF_U8, group->results[y - side + 1], i, sum / (side * side));
        }
    }
}

const pxf_sums_kernels pxf_plain_sums_kernels = {settle, slide, evaluate, small_box, sum_floats, compare_floats};
