/* Proves the median networks by the 0-1 principle: steps of min and max that are right for all inputs of 0 and 1 are
 * right for all numbers. */
#include "primitives/point/sample_math.h"
#include "support/unit.h"

/* Each bit is a case of its own. */
typedef uint64_t median_value;
#define median_min(a, b) ((a) & (b))
#define median_max(a, b) ((a) | (b))
#define median_sort3(a, b, c) sort3(&(a), &(b), &(c))

static void sort3(median_value *a, median_value *b, median_value *c) {
    const median_value all = *a & *b & *c, any = *a | *b | *c;
    *b = (*a & *b) | (*a & *c) | (*b & *c);
    *a = all;
    *c = any;
}

#define UNROLL
#include "primitives/cuboid/cube_math.h"
#include "primitives/median/median_math.h"

enum {
    MOST = 7
};

static void every_row_is_sorted(void **state) {
    (void)state;
    for (int side = 3; side <= MOST; side += 2)
        for (unsigned bits = 0; bits < 1U << side; bits++) {
            median_value row[MOST] = {0};
            for (int i = 0; i < side; i++)
                row[i] = bits >> i & 1;
            median_sort_row(side, row);
            for (int i = 0; i < side; i++)
                assert_int_equal(row[i], i >= side - __builtin_popcount(bits));
        }
}

/* A sorted row is told by its count of ones. Bit k has k ones in the first row, and the digits of `number` give the
 * counts of the others. */
static void check_windows(int side, int number) {
    median_value rows[MOST * MOST] = {0}, expected = 0;
    int others = 0;
    for (int y = 1; y < side; y++, number /= side + 1)
        for (int i = side - number % (side + 1); i < side; i++, others++)
            rows[y * side + i] = (1U << (side + 1)) - 1;
    for (int k = 0; k <= side; k++) {
        for (int i = side - k; i < side; i++)
            rows[i] |= 1U << k;
        expected |= (median_value)(others + k > side * side / 2) << k;
    }
    assert_int_equal(median_of_rows(side, rows), expected);
}

static void every_window_gives_its_median(void **state) {
    (void)state;
    for (int side = 3; side <= MOST; side += 2) {
        int count = 1;
        for (int y = 1; y < side; y++)
            count *= side + 1;
        for (int number = 0; number < count; number++)
            check_windows(side, number);
    }
}

/* The digits of `number` count the ones of nine sorted lines. */
static void every_cube_gives_its_median(void **state) {
    (void)state;
    for (int number = 0; number < 1 << 18; number++) {
        median_value lines[27];
        int ones = 0;
        for (int i = 0; i < 27; i++) {
            lines[i] = i % 3 >= 3 - (number >> 2 * (i / 3) & 3);
            ones += (int)lines[i];
        }
        assert_int_equal(median_of_cube(0, lines), ones > 13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_sorted),
                                       cmocka_unit_test(every_cube_gives_its_median),
                                       cmocka_unit_test(every_window_gives_its_median)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
