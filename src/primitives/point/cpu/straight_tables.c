/* Finding a line that passes within the rounding of every entry of a table. */
#include "primitives/point/cpu/straight_tables.h"

#include <fenv.h>

#include "primitives/point/sample_math.h"

enum {
    ENTRIES = UINT8_MAX + 1,
    MOST_TRIALS = 12
};

const pxf_line_kernels pxf_plain_line_kernels = {0};

/* The numbers that round to an entry. */
typedef struct interval {
    double low, high;
} interval;

static interval interval_of(float entry) {
    if (entry == 0)
        return (interval){0, 0};
    const double inner = ((double)entry + pxf_from_bits(pxf_bits(entry) - 1)) / 2;
    const double outer = ((double)entry + pxf_from_bits(pxf_bits(entry) + 1)) / 2;
    return entry > 0 ? (interval){inner, outer} : (interval){outer, inner};
}

/* Of the lines that have `value` at `anchor`, the slopes that meet every entry. If `low` is above `high` there are
 * none, and `should_rise` says which way the value has to move to bring the two closer. */
static interval slopes_through(const float *entries, int32_t anchor, double value, bool *should_rise) {
    interval slopes = {-INFINITY, INFINITY};
    double low_inverse = 0, high_inverse = 0;
    for (int32_t v = 0; v < ENTRIES; v++) {
        if (v == anchor)
            continue;
        const interval entry = interval_of(entries[v]);
        const double inverse = 1.0 / (v - anchor);
        const double low = ((v > anchor ? entry.low : entry.high) - value) * inverse;
        const double high = ((v > anchor ? entry.high : entry.low) - value) * inverse;
        if (low > slopes.low) {
            slopes.low = low;
            low_inverse = inverse;
        }
        if (high < slopes.high) {
            slopes.high = high;
            high_inverse = inverse;
        }
    }
    *should_rise = low_inverse > high_inverse;
    return slopes;
}

/* The first parts are whole multiples of `grain`. */
static void split_line(double slope, double offset, double grain, pxf_lines *lines) {
    const double coarse_slope = round(slope / grain) * grain, coarse_offset = round(offset / grain) * grain;
    for (int k = 0; k < PXF_LINES_LENGTH; k++) {
        lines->slopes[0][k] = (float)coarse_slope;
        lines->slopes[1][k] = (float)(slope - coarse_slope);
        lines->offsets[0][k] = (float)coarse_offset;
        lines->offsets[1][k] = (float)(offset - coarse_offset);
    }
}

static bool gives_entries(pxf_point_kernel follow, const pxf_lines *lines, const pxf_table *table) {
    uint8_t indices[ENTRIES];
    uint32_t results[ENTRIES];
    for (int32_t v = 0; v < ENTRIES; v++)
        indices[v] = (uint8_t)v;
    follow(results, &(pxf_operands){{indices}, {-1}, .table = lines}, ENTRIES);
    return memcmp(results, table->entries, sizeof results) == 0;
}

/* The line is anchored at the entry nearest to 0, which rounding has moved least. Its value there is found by
 * bisection. */
pxf_point_kernel pxf_fit_line(const pxf_table *table, const pxf_kernels *kernels, pxf_lines *lines) {
    const pxf_point_kernel follow = pxf_line_kernels_of(kernels)->follow;
    /* The check must round as the pass will. */
    if (!follow || table->index_type != PXF_U8 || table->type != PXF_F32 || fegetround() != FE_TONEAREST)
        return NULL;
    const float *entries = table->entries;
    int32_t anchor = 0;
    for (int32_t v = 0; v < ENTRIES; v++) {
        if (!isless(fabsf(entries[v]), 0x1p40f))
            return NULL;
        anchor = fabsf(entries[v]) < fabsf(entries[anchor]) ? v : anchor;
    }
    const float first = entries[0], last = entries[ENTRIES - 1], largest = fmaxf(fabsf(first), fabsf(last));
    const double grain = ldexp(1, ilogbf(fmaxf(largest, 0x1p-40f)) - 22);
    if (largest < 0x1p-40f || fabs((2.0 * first + last) / 3 - entries[ENTRIES / 3]) > grain)
        return NULL;

    interval values = interval_of(entries[anchor]);
    for (int trial = 0; trial < MOST_TRIALS && (trial == 0 || values.low < values.high); trial++) {
        const double value = (values.low + values.high) / 2;
        bool should_rise;
        const interval slopes = slopes_through(entries, anchor, value, &should_rise);
        const double slope = (slopes.low + slopes.high) / 2;
        if (slopes.low <= slopes.high) {
            split_line(slope, value - slope * anchor, grain, lines);
            if (gives_entries(follow, lines, table))
                return follow;
        }
        *(should_rise ? &values.low : &values.high) = value;
    }
    return NULL;
}

void pxf_set_channel_line(pxf_lines *pixels, int32_t channel, int32_t channels, const pxf_lines *line) {
    for (int32_t k = channel; k < PXF_LINES_LENGTH; k += channels)
        for (int part = 0; part < 2; part++) {
            pixels->slopes[part][k] = line->slopes[part][0];
            pixels->offsets[part][k] = line->offsets[part][0];
        }
}
