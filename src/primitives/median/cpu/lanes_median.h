/* Medians by selection networks, for the keys of KEY_TYPE, under names made by TYPED. Part of lanes.c. */
#define median_sort2 TYPED(median_sort2)
#define median_sort_row_3 TYPED(median_sort_row_3)
#define median_sort_row_5 TYPED(median_sort_row_5)
#define median_sort_row_7 TYPED(median_sort_row_7)
#define median_sort_row TYPED(median_sort_row)
#define median_of_rows_3 TYPED(median_of_rows_3)
#define median_of_rows_5 TYPED(median_of_rows_5)
#define median_of_rows_7 TYPED(median_of_rows_7)
#define median_of_rows TYPED(median_of_rows)
#define median_replace_missing TYPED(median_replace_missing)
#define median_of_valid TYPED(median_of_valid)
#include "primitives/median/median_math.h"
#include "primitives/median/valid_math.h"

/* Lowest and highest keys alternate. Neither is taken for a NaN. */
PXF_INLINE lanes TYPED(padding)(int place) {
    return splat_lanes(KEY_TYPE, place % 2 ? 0 : PXF_HIGHEST_KEY - has_nans(KEY_TYPE));
}

PXF_INLINE void TYPED(load_row)(int side, int width, const char *line, int64_t pixel_bytes, lanes sorted[]) {
    lanes row[PXF_LARGEST_SMALL_SIDE];
    UNROLL
    for (int k = 0; k < side; k++)
        row[k] = k < width ? load_lanes_once(KEY_TYPE, line + k * pixel_bytes) : TYPED(padding)(k);
    median_sort_row(side, row);
    UNROLL
    for (int k = 0; k < side; k++)
        sorted[k] = row[k];
}

PXF_INLINE lanes TYPED(median_of)(int side, const lanes rows[]) {
    const lanes median = median_of_rows(side, rows);
    if (!has_nans(KEY_TYPE))
        return median;
    lanes top = rows[side - 1];
    UNROLL
    for (int y = 1; y < side; y++)
        top = median_max(top, rows[y * side + side - 1]);
    return unless_nan(median, top);
}

/* The sorted rows of so small a window stay in registers. */
static void TYPED(squares_of_3)(const pxf_row_group *job) {
    const int64_t bytes = job->bytes, pixel_bytes = job->pixel_bytes;
    const int rows = job->rows;
    for (int64_t i = 0; i < bytes; i = next_offset(KEY_TYPE, i, bytes)) {
        lanes sorted[3 * 3];
        TYPED(load_row)(3, 3, job->lines[0] + i, pixel_bytes, sorted);
        TYPED(load_row)(3, 3, job->lines[1] + i, pixel_bytes, sorted + 3);
        UNROLL
        for (int y = 0; y < PXF_MOST_GROUP_ROWS; y++) {
            if (y == rows)
                break;
            fetch_next(KEY_TYPE, job, y, i);
            TYPED(load_row)(3, 3, job->lines[y + 2] + i, pixel_bytes, sorted + (y + 2) % 3 * 3);
            store_lanes(KEY_TYPE, job->results[y] + i, TYPED(median_of)(3, sorted));
        }
    }
}

/* Rows that the window lacks are all lowest or all highest keys. */
static const lanes *TYPED(padded_rows)(int side, int height, const lanes sorted[], lanes padded[]) {
    memcpy(padded, sorted, (size_t)(side * height) * sizeof *sorted);
    for (int y = height; y < side; y++)
        for (int x = 0; x < side; x++)
            padded[y * side + x] = TYPED(padding)(y);
    return padded;
}

PXF_INLINE void TYPED(windows_within)(int side, const pxf_row_group *job) {
    const int64_t bytes = job->bytes, pixel_bytes = job->pixel_bytes;
    const int rows = job->rows, width = job->width, height = job->height;
    for (int64_t i = 0; i < bytes; i = next_offset(KEY_TYPE, i, bytes)) {
        lanes sorted[(PXF_MOST_GROUP_ROWS + PXF_LARGEST_SMALL_SIDE - 1) * PXF_LARGEST_SMALL_SIDE];
        lanes padded[PXF_LARGEST_SMALL_SIDE * PXF_LARGEST_SMALL_SIDE];
        for (int y = 0; y < rows + height - 1; y++)
            TYPED(load_row)(side, width, job->lines[y] + i, pixel_bytes, sorted + y * side);
        for (int y = 0; y < rows; y++) {
            const lanes *window = sorted + y * side;
            /* Else the compiler carries each window's rows over to the next, through spills. */
            __asm__("" : "+r"(window) : : "memory");
            fetch_next(KEY_TYPE, job, y, i);
            if (height < side)
                window = TYPED(padded_rows)(side, height, window, padded);
            store_lanes(KEY_TYPE, job->results[y] + i, TYPED(median_of)(side, window));
        }
    }
}

/* A window of one row or one column needs only to be sorted. */
PXF_INLINE void TYPED(lines_of)(int side, const pxf_row_group *job) {
    for (int y = 0; y < job->rows; y++) {
        const char *sources[PXF_LARGEST_SMALL_SIDE];
        for (int k = 0; k < side; k++)
            sources[k] = job->height > 1 ? job->lines[y + k] : job->lines[y] + (k % job->width) * job->pixel_bytes;
        for (int64_t i = 0; i < job->bytes; i = next_offset(KEY_TYPE, i, job->bytes)) {
            lanes row[PXF_LARGEST_SMALL_SIDE];
            UNROLL
            for (int k = 0; k < side; k++)
                row[k] = load_lanes(KEY_TYPE, sources[k] + i);
            median_sort_row(side, row);
            fetch_next(KEY_TYPE, job, y, i);
            store_lanes(KEY_TYPE, job->results[y] + i,
                        has_nans(KEY_TYPE) ? unless_nan(row[side / 2], row[side - 1]) : row[side / 2]);
        }
    }
}

PXF_INLINE void TYPED(networks_of)(int side, const pxf_row_group *job) {
    if (job->width == 1 || job->height == 1)
        TYPED(lines_of)(side, job);
    else if (side == 3)
        TYPED(squares_of_3)(job);
    else
        TYPED(windows_within)(side, job);
}

static void TYPED(networks)(const pxf_row_group *job) {
    const int64_t side = pxf_max(job->width, job->height);
    if (job->bytes < lanes_bytes(KEY_TYPE))
        NARROWER(median_kernels).networks[KEY_TYPE](job);
    else if (side <= 3)
        TYPED(networks_of)(3, job);
    else if (side == 5)
        TYPED(networks_of)(5, job);
    else
        TYPED(networks_of)(7, job);
}

/* The last rows of a column of windows that leave missing samples out. */
typedef struct TYPED(valid_rows) {
    lanes sorted[PXF_LARGEST_SMALL_SIDE * PXF_LARGEST_SMALL_SIDE], odd[PXF_LARGEST_SMALL_SIDE];
} TYPED(valid_rows);

PXF_INLINE void TYPED(enter_row)(int side, int width, const char *line, int64_t pixel_bytes, lanes nodata, int slot,
                                 TYPED(valid_rows) * rows) {
    lanes row[PXF_LARGEST_SMALL_SIDE];
    UNROLL
    for (int k = 0; k < side; k++)
        row[k] = k < width ? load_lanes_once(KEY_TYPE, line + k * pixel_bytes) : TYPED(padding)(k);
    rows->odd[slot] = median_replace_missing(side, width, row, nodata);
    median_sort_row(side, row);
    UNROLL
    for (int k = 0; k < side; k++)
        rows->sorted[slot * side + k] = row[k];
}

/* Takes in the last row of window y. The order of the rows does not matter, so they lie in a ring. */
PXF_INLINE void TYPED(valid_window)(int side, int width, int height, const pxf_row_group *job, lanes nodata, int y,
                                    int64_t i, TYPED(valid_rows) * rows) {
    const int last = y + height - 1;
    fetch_next(KEY_TYPE, job, y, i);
    TYPED(enter_row)(side, width, job->lines[last] + i, job->pixel_bytes, nodata, last % height, rows);
    const lanes centre = load_lanes(KEY_TYPE, job->lines[y + height / 2] + i + width / 2 * job->pixel_bytes);
    const lanes missing = median_where_missing(centre, nodata), median = median_of_valid(side, rows->sorted, rows->odd);
    store_lanes(KEY_TYPE, job->results[y] + i, (median & ~missing) | (nodata & missing));
}

static void TYPED(valid_squares_of_3)(const pxf_row_group *given) {
    const pxf_row_group own = *given, *job = &own; /* the copy cannot alias the results */
    const lanes nodata = splat_lanes(KEY_TYPE, job->missing_key);
    for (int64_t i = 0; i < job->bytes; i = next_offset(KEY_TYPE, i, job->bytes)) {
        TYPED(valid_rows) rows;
        TYPED(enter_row)(3, 3, job->lines[0] + i, job->pixel_bytes, nodata, 0, &rows);
        TYPED(enter_row)(3, 3, job->lines[1] + i, job->pixel_bytes, nodata, 1, &rows);
        UNROLL
        for (int y = 0; y < PXF_MOST_GROUP_ROWS; y++) {
            if (y == job->rows)
                break;
            TYPED(valid_window)(3, 3, 3, job, nodata, y, i, &rows);
        }
    }
}

PXF_INLINE void TYPED(valid_within)(int side, const pxf_row_group *job) {
    const lanes nodata = splat_lanes(KEY_TYPE, job->missing_key);
    TYPED(valid_rows) rows;
    for (int y = 0; y < side; y++) {
        rows.odd[y] = splat_lanes(KEY_TYPE, 0);
        for (int x = 0; x < side; x++)
            rows.sorted[y * side + x] = TYPED(padding)(y);
    }
    for (int64_t i = 0; i < job->bytes; i = next_offset(KEY_TYPE, i, job->bytes)) {
        for (int y = 0; y < job->height - 1; y++)
            TYPED(enter_row)(side, job->width, job->lines[y] + i, job->pixel_bytes, nodata, y, &rows);
        for (int y = 0; y < job->rows; y++)
            TYPED(valid_window)(side, job->width, job->height, job, nodata, y, i, &rows);
    }
}

static void TYPED(valid_networks)(const pxf_row_group *job) {
    if (job->bytes < lanes_bytes(KEY_TYPE))
        NARROWER(median_kernels).valid_networks[KEY_TYPE](job);
    else if (job->width == 3 && job->height == 3)
        TYPED(valid_squares_of_3)(job);
    else if (pxf_max(job->width, job->height) <= 5)
        TYPED(valid_within)(5, job);
    else
        TYPED(valid_within)(7, job);
}

#undef KEY_TYPE
#undef TYPED
