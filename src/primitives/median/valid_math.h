/* Leaving missing samples out of a small window's median. This follows median_math.h, and like it has no guard. The
 * includer defines median_where_missing(value, nodata), which has all bits set in the lanes that are.
 *
 * Missing samples become the lowest and the highest key in turn, starting with the lowest, which makes the window's
 * median the lower median of the others. A row does that by itself, so that it can be sorted once. If it has an odd
 * number, and so have the rows above it in a window, that window turns one of its lowest keys into a highest. */

/* Returns where the row has an odd number of them. */
PXF_INLINE median_value median_replace_missing(int side, int width, median_value *row, median_value nodata) {
    median_value odd = median_where_missing(row[0], nodata);
    row[0] &= ~odd;
    UNROLL
    for (int k = 1; k < side; k++) {
        if (k == width)
            break;
        const median_value missing = median_where_missing(row[k], nodata);
        row[k] = (row[k] & ~missing) | (odd & missing);
        odd ^= missing;
    }
    return odd;
}

/* Takes sorted rows, and what the above gave for each. */
PXF_INLINE median_value median_of_valid(int side, const median_value *sorted, const median_value *odd) {
    median_value rows[PXF_LARGEST_SMALL_SIDE * PXF_LARGEST_SMALL_SIDE], odd_above = odd[0];
    UNROLL
    for (int k = 0; k < side; k++)
        rows[k] = sorted[k];
    UNROLL
    for (int y = 1; y < side; y++) {
        const median_value rises = odd[y] & odd_above, *row = sorted + y * side;
        odd_above ^= odd[y];
        UNROLL
        for (int k = 0; k < side; k++)
            rows[y * side + k] = k + 1 < side ? median_max(row[k], row[k + 1] & rises) : row[k] | rises;
    }
    return median_of_rows(side, rows);
}
