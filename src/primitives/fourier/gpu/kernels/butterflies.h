/* Small forward transforms in registers. Each takes its inputs at v[0], v[step], ... and leaves its outputs there. */

typedef float2 complex_number;

PXF_INLINE complex_number make_complex(float re, float im) {
    complex_number number;
    number.x = re;
    number.y = im;
    return number;
}

PXF_INLINE complex_number plus(complex_number a, complex_number b) {
    return make_complex(a.x + b.x, a.y + b.y);
}

PXF_INLINE complex_number minus(complex_number a, complex_number b) {
    return make_complex(a.x - b.x, a.y - b.y);
}

PXF_INLINE complex_number times(complex_number a, complex_number b) {
    return make_complex(pxf_fma(a.x, b.x, -a.y * b.y), pxf_fma(a.x, b.y, a.y * b.x));
}

PXF_INLINE complex_number scaled(complex_number a, float factor) {
    return make_complex(a.x * factor, a.y * factor);
}

PXF_INLINE complex_number plus_scaled(complex_number sum, complex_number a, float factor) {
    return make_complex(pxf_fma(a.x, factor, sum.x), pxf_fma(a.y, factor, sum.y));
}

PXF_INLINE complex_number conjugate(complex_number a) {
    return make_complex(a.x, -a.y);
}

PXF_INLINE complex_number times_minus_i(complex_number a) {
    return make_complex(a.y, -a.x);
}

PXF_INLINE void butterfly2(complex_number *v, int step) {
    const complex_number first = v[0];
    v[0] = plus(first, v[step]);
    v[step] = minus(first, v[step]);
}

PXF_INLINE void butterfly3(complex_number *v, int step) {
    const complex_number sum = plus(v[step], v[2 * step]), rotated = times_minus_i(minus(v[step], v[2 * step]));
    const complex_number middle = plus_scaled(v[0], sum, -0.5f);
    v[0] = plus(v[0], sum);
    v[step] = plus_scaled(middle, rotated, 0.866025404f);
    v[2 * step] = plus_scaled(middle, rotated, -0.866025404f);
}

PXF_INLINE void butterfly4(complex_number *v, int step) {
    const complex_number even_sum = plus(v[0], v[2 * step]), even_difference = minus(v[0], v[2 * step]);
    const complex_number odd_sum = plus(v[step], v[3 * step]), rotated = times_minus_i(minus(v[step], v[3 * step]));
    v[0] = plus(even_sum, odd_sum);
    v[step] = plus(even_difference, rotated);
    v[2 * step] = minus(even_sum, odd_sum);
    v[3 * step] = minus(even_difference, rotated);
}

PXF_INLINE void butterfly5(complex_number *v, int step) {
    const float cos1 = 0.309016994f, cos2 = -0.809016994f, sin1 = 0.951056516f, sin2 = 0.587785252f;
    const complex_number outer = plus(v[step], v[4 * step]), inner = plus(v[2 * step], v[3 * step]);
    const complex_number outer_rotated = times_minus_i(minus(v[step], v[4 * step]));
    const complex_number inner_rotated = times_minus_i(minus(v[2 * step], v[3 * step]));
    const complex_number even1 = plus_scaled(plus_scaled(v[0], outer, cos1), inner, cos2);
    const complex_number even2 = plus_scaled(plus_scaled(v[0], outer, cos2), inner, cos1);
    const complex_number odd1 = plus_scaled(scaled(outer_rotated, sin1), inner_rotated, sin2);
    const complex_number odd2 = plus_scaled(scaled(outer_rotated, sin2), inner_rotated, -sin1);
    v[0] = plus(v[0], plus(outer, inner));
    v[step] = plus(even1, odd1);
    v[2 * step] = plus(even2, odd2);
    v[3 * step] = minus(even2, odd2);
    v[4 * step] = minus(even1, odd1);
}

PXF_INLINE void butterfly9(complex_number *v, int step) {
    const complex_number first = make_complex(0.766044443f, -0.642787610f);
    const complex_number second = make_complex(0.173648178f, -0.984807753f);
    complex_number grid[9];
    UNROLL
    for (int i = 0; i < 9; i++)
        grid[i] = v[i * step];
    UNROLL
    for (int column = 0; column < 3; column++)
        butterfly3(grid + column, 3);
    grid[4] = times(grid[4], first);
    grid[5] = times(grid[5], second);
    grid[7] = times(grid[7], second);
    grid[8] = times(grid[8], make_complex(-0.939692621f, -0.342020143f));
    UNROLL
    for (int row = 0; row < 3; row++)
        butterfly3(grid + 3 * row, 1);
    UNROLL
    for (int k = 0; k < 9; k++)
        v[k * step] = grid[k % 3 * 3 + k / 3];
}

PXF_INLINE void small_butterfly(complex_number *v, int step, int radix) {
    if (radix == 2)
        butterfly2(v, step);
    else if (radix == 3)
        butterfly3(v, step);
    else if (radix == 4)
        butterfly4(v, step);
    else if (radix == 5)
        butterfly5(v, step);
    else if (radix == 9)
        butterfly9(v, step);
}

/* a * exp(-2 pi i * sixteenths / 16) */
PXF_INLINE complex_number rotated_by(complex_number a, int sixteenths) {
    const int part = sixteenths % 4;
    const float cosine = part == 1 ? 0.923879533f : (part == 2 ? 0.707106781f : 0.382683432f);
    const float sine = part == 3 ? 0.923879533f : (part == 2 ? 0.707106781f : 0.382683432f);
    if (part)
        a = times(a, make_complex(cosine, -sine));
    if (sixteenths & 4)
        a = times_minus_i(a);
    return sixteenths & 8 ? make_complex(-a.x, -a.y) : a;
}

/* A transform as a grid of small ones. Where the two sides have no common factor, Good and Thomas's
 * order of the inputs needs no twiddles between them; otherwise their product divides 16. */
PXF_INLINE void butterfly(complex_number *v, int radix) {
    const int across = radix % 9 == 0 ? 9 : (radix % 5 == 0 ? 5 : (radix % 4 == 0 ? 4 : (radix == 6 ? 3 : radix)));
    const int down = radix / across;
    const bool coprime = down % 2 || across % 2;
    complex_number grid[PXF_MAX_RADIX];
    UNROLL
    for (int i = 0; i < radix; i++)
        grid[i] = v[coprime ? (i / across * across + i % across * down) % radix : i];
    UNROLL
    for (int column = 0; column < across; column++)
        small_butterfly(grid + column, across, down);
    UNROLL
    for (int i = 0; i < (coprime ? 0 : radix); i++)
        grid[i] = rotated_by(grid[i], i / across * (i % across) * (16 / radix));
    UNROLL
    for (int row = 0; row < down; row++)
        small_butterfly(grid + row * across, 1, across);
    UNROLL
    for (int k = 0; k < radix; k++)
        v[k] = grid[k % down * across + (coprime ? k % across : k / down)];
}
