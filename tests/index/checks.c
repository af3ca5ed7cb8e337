#include "checks.h"

#include "support/unit.h"

enum {
    BORDERS = 5,
    FIRST_POSITION = -12,
    POSITIONS = 30
};

/* Each table lists mirror, reflect, nearest, wrap and constant, which is pxf_border's order. */

/* What scipy.ndimage.correlate1d finds at each position from -12 on, in the line 0 1 2 ...; a dot is the fill. */
static const struct {
    pxf_index length;
    const char *found[BORDERS];
} short_lines[] = {
    {1,
     {"000000000000000000000000000000", "000000000000000000000000000000", "000000000000000000000000000000",
      "000000000000000000000000000000", "............0................."}},
    {2,
     {"010101010101010101010101010101", "011001100110011001100110011001", "000000000000011111111111111111",
      "010101010101010101010101010101", "............01................"}},
    {3,
     {"012101210121012101210121012101", "012210012210012210012210012210", "000000000000012222222222222222",
      "012012012012012012012012012012", "............012..............."}},
    {5,
     {"432101234321012343210123432101", "100123443210012344321001234432", "000000000000012344444444444444",
      "340123401234012340123401234012", "............01234............."}},
};

/* SciPy's definitions, worked out in Python's unbounded integers. */
static const struct {
    pxf_index position, length, found[BORDERS];
} long_lines[] = {
    {4294967299, 7, {5, 6, 6, 0, -1}},
    {-4294967299, 7, {5, 6, 0, 0, -1}},
    {4294967301, 8589934592, {4294967301, 4294967301, 4294967301, 4294967301, 4294967301}},
    {-1, 5000000000, {1, 0, 0, 4999999999, -1}},
    {5000000000, 5000000000, {4999999998, 4999999999, 4999999999, 0, -1}},
    {15000000017, 5000000000, {4999999979, 4999999982, 4999999999, 17, -1}},
    {-1000000000000000000, 10000000019, {1800000000, 1900000000, 0, 1900000000, -1}},
    {9223372036854775807, 4611686018427387903, {3, 1, 4611686018427387902, 1, -1}},
    {-9223372036854775807, 4611686018427387903, {3, 0, 0, 4611686018427387902, -1}},
};

static const struct {
    pxf_index index, width, row, column;
} pixels[] = {
    {0, 1, 0, 0},
    {11, 4, 2, 3},
    {12, 4, 3, 0},
    {8388607, 8388608, 0, 8388607},
    {2147483648, 46341, 46340, 41708},
    {4294967301, 65536, 65536, 5},
    {1000000000000000007, 5000000001, 199999999, 4800000008},
};

static void ask(answer_function *answer, probe *probes, int count) {
    const char *problem = answer(probes, count);
    if (problem)
        STOP("%s", problem);
}

static void check_borders(const probe *p, const pxf_index found[BORDERS]) {
    for (int border = 0; border < BORDERS; border++)
        if (p->borders[border] != found[border])
            STOP("border %d turns %lld into %lld, not %lld, in a line of %lld", border, p->position, p->borders[border],
                 found[border], p->length);
    assert_int_equal(p->wrapped, found[PXF_BORDER_WRAP]);
}

static void check_short_lines(answer_function *answer) {
    for (int line = 0; line < COUNT(short_lines); line++) {
        probe probes[POSITIONS];
        for (int i = 0; i < POSITIONS; i++)
            probes[i] = (probe){.position = FIRST_POSITION + i, .length = short_lines[line].length};
        ask(answer, probes, POSITIONS);
        for (int i = 0; i < POSITIONS; i++) {
            pxf_index found[BORDERS];
            for (int border = 0; border < BORDERS; border++) {
                const char digit = short_lines[line].found[border][i];
                found[border] = digit == '.' ? -1 : digit - '0';
            }
            check_borders(&probes[i], found);
        }
    }
}

void check_answers(answer_function *answer) {
    check_short_lines(answer);
    for (int i = 0; i < COUNT(long_lines); i++) {
        probe p = {.position = long_lines[i].position, .length = long_lines[i].length};
        ask(answer, &p, 1);
        check_borders(&p, long_lines[i].found);
    }
    for (int i = 0; i < COUNT(pixels); i++) {
        probe p = {.position = pixels[i].index, .length = pixels[i].width};
        ask(answer, &p, 1);
        assert_int_equal(p.row, pixels[i].row);
        assert_int_equal(p.column, pixels[i].column);
        assert_int_equal(p.index, pixels[i].index);
        assert_int_equal(p.twice_center, 2 * (pixels[i].index % (1 << 23)) + 1);
    }
}

void check_zoom(zoom_function *zoom) {
    static const unsigned char input[ZOOM_PIXELS] = {10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120};
    /* From scipy.ndimage.map_coordinates, for a step of 2.5. */
    static const unsigned char expected[BORDERS][ZOOM_PIXELS] = {
        {70, 50, 80, 60, 70, 50, 80, 60, 30, 10, 40, 20},
        {20, 10, 40, 30, 60, 50, 80, 70, 60, 50, 80, 70},
        {10, 10, 40, 40, 50, 50, 80, 80, 90, 90, 120, 120},
        {110, 90, 120, 100, 70, 50, 80, 60, 70, 50, 80, 60},
        {0, 0, 0, 0, 0, 50, 80, 0, 0, 0, 0, 0},
    };
    for (int border = 0; border < BORDERS; border++) {
        unsigned char output[ZOOM_PIXELS];
        const char *problem = zoom(input, memset(output, 1, sizeof output), 2.5f, border);
        if (problem)
            STOP("%s", problem);
        assert_memory_equal(output, expected[border], sizeof output);
    }
}
