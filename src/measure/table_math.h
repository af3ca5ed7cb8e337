/* From a record to a row of the table, which is the only place where anything is rounded. It compiles as C, and as part
 * of a kernel. */
#ifndef PXF_MEASURE_TABLE_MATH_H
#define PXF_MEASURE_TABLE_MATH_H

#ifdef PXF_KERNEL
#define PXF_TABLE_SPACE GLOBAL
#else
#include "measure/measure_math.h"
#define PXF_TABLE_SPACE
#endif

/* A column's values are integers or numbers. */
typedef union pxf_cell {
    pxf_index integer;
    double number;
} pxf_cell;

/* Cells go column by column. */
typedef struct pxf_table_layout {
    pxf_index rows;
    double sizes[3], size; /* of a pixel: its sides, and its area or volume */
    int axes, is_calibrated;
} pxf_table_layout;

enum {
    PXF_STATISTICS = 4,    /* columns for each channel */
    PXF_OTHER_COLUMNS = 15 /* at most */
};

PXF_INLINE double pxf_value_of_key(unsigned key, int kind) {
    if (kind == PXF_FLOATING)
        return (double)pxf_from_bits(pxf_bits_of_key(key));
    return kind == PXF_SIGNED ? (double)key - 2147483648.0 : (double)key;
}

/* The nearest double, where the first limb counts in `unit`, a power of two. */
PXF_INLINE double pxf_sum_of_limbs(PXF_TABLE_SPACE const pxf_index *limbs, int count, double unit) {
    pxf_index carry = 0;
    for (int k = 0; k < count; k++)
        carry = pxf_high_digits(carry + limbs[k]);
    const pxf_index sign = carry < 0 ? -1 : 1;
    /* The last digit that is not 0 and the three before it make two exact doubles, whose sum rounds once. The lowest
     * bit stands for all that is below them. */
    pxf_index second = 0, third = 0, fourth = 0, lower = 0;
    double sum = 0;
    carry = 0;
    for (int k = 0; k < count + 2; k++) {
        carry += k < count ? sign * limbs[k] : 0;
        const pxf_index first = pxf_low_digits(carry);
        if (first) {
            const pxf_index high = first << 25 | second >> 3;
            const pxf_index low = (second & 7) << 49 | third << 21 | fourth >> 7 | ((lower | (fourth & 127)) != 0);
            sum = (double)sign * ((double)high * 0x1p52 + (double)low) * (unit * 0x1p-77);
        }
        lower |= fourth;
        fourth = third;
        third = second;
        second = first;
        carry = pxf_high_digits(carry);
        unit *= 1 << PXF_LIMB_BITS;
    }
    return sum;
}

/* Its mean, min, max and sum, `step` cells apart. */
PXF_INLINE void pxf_summarise(PXF_TABLE_SPACE const pxf_channel_record *channel, pxf_index area, int size, int kind,
                              PXF_TABLE_SPACE pxf_cell *cells, pxf_index step) {
    PXF_TABLE_SPACE const pxf_index *limbs = (PXF_TABLE_SPACE const pxf_index *)(channel + 1);
    const pxf_index count = area - channel->missing;
    const int limb_count = pxf_limb_count(size, kind);
    const double none = (double)pxf_from_bits(PXF_NAN_BITS), beyond = 0x1p128;
    double least = pxf_value_of_key(~channel->not_least, kind), greatest = pxf_value_of_key(channel->greatest, kind);
    double sum = limb_count == 1 ? (double)limbs[0]
                                 : pxf_sum_of_limbs(limbs, limb_count, kind == PXF_FLOATING ? PXF_FLOAT_SUM_UNIT : 1.0);
    if (!count)
        least = greatest = none;
    else if (greatest != greatest)
        least = greatest = sum = none;
    else if (least < -beyond || greatest > beyond)
        sum = least == -greatest ? none : least + greatest;
    cells[0].number = count && sum == sum ? sum / (double)count : none;
    cells[step].number = least;
    cells[2 * step].number = greatest;
    cells[3 * step].number = sum;
}

/* In the order of the columns in <pixfuse/measure.h>, but for the label. */
PXF_INLINE void pxf_fill_row(PXF_TABLE_SPACE const pxf_measuring *how, PXF_TABLE_SPACE const pxf_table_layout *layout,
                             PXF_TABLE_SPACE const pxf_record *record, PXF_TABLE_SPACE pxf_cell *row) {
    const pxf_index rows = layout->rows, axes = layout->axes, channels = how->image.channels, area = record->area;
    const pxf_index places = 2, statistics = places + 3 * axes, calibrated = statistics + PXF_STATISTICS * channels;
    row[rows].integer = area;
    for (int axis = 0; axis < axes; axis++) {
        const pxf_index first = ~record->not_first[axis], length = record->last[axis] - first + 1;
        row[(places + axis) * rows].number = (double)record->moments[axis] / (double)area;
        row[(places + axes + axis) * rows].integer = first;
        row[(places + 2 * axes + axis) * rows].integer = length;
        if (layout->is_calibrated)
            row[(calibrated + 1 + axis) * rows].number = (double)length * layout->sizes[axis];
    }
    if (layout->is_calibrated)
        row[calibrated * rows].number = (double)area * layout->size;
    for (pxf_index c = 0; c < channels; c++) {
        PXF_TABLE_SPACE const char *channel = (PXF_TABLE_SPACE const char *)(record + 1) + c * how->channel_bytes;
        pxf_summarise((PXF_TABLE_SPACE const pxf_channel_record *)channel, area, how->image.size, how->image.kind,
                      row + (statistics + c) * rows, channels * rows);
    }
}

#endif
