/* A selection network for the median of 3x3x3 samples. This compiles as C and as part of a kernel. The includer first
 * defines what primitives/median/median_math.h asks for, and its macros may refer to `type`.
 *
 * As there, only sorted lines of three may be shared between windows. A window's lines are sorted along the other two
 * axes, which rules out four samples at each end. The network for the other 19 was found by a search, and
 * tests/cpu/median_networks_test.c proves the whole. */
#ifndef PXF_PRIMITIVES_CUBOID_CUBE_MATH_H
#define PXF_PRIMITIVES_CUBOID_CUBE_MATH_H

/* Takes nine sorted lines, one after another, and overwrites them. */
PXF_INLINE median_value median_of_cube(int type, median_value *v) {
    (void)type;
    UNROLL
    for (int i = 0; i < 9; i++)
        median_sort3(v[i / 3 * 9 + i % 3], v[i / 3 * 9 + i % 3 + 3], v[i / 3 * 9 + i % 3 + 6]);
    v[18] = median_max(median_max(v[0], v[9]), v[18]);
    v[8] = median_min(median_min(v[8], v[17]), v[26]);
    UNROLL
    for (int i = 1; i < 8; i++)
        median_sort3(v[i], v[i + 9], v[i + 18]);
    const median_value s0 = median_max(v[11], v[15]);
    const median_value s1 = median_max(median_max(v[10], v[18]), median_max(v[4], v[6]));
    const median_value s2 = median_max(s1, median_max(v[2], v[12]));
    const median_value s3 = median_min(s0, s2);
    const median_value s4 = median_max(v[7], v[19]);
    const median_value s5 = median_max(v[13], v[5]);
    const median_value s6 = median_min(s4, s5);
    const median_value s7 = median_min(v[13], v[5]);
    const median_value s8 = median_min(v[19], v[7]);
    const median_value s9 = median_max(s7, s8);
    const median_value s10 = median_max(s6, s9);
    const median_value s11 = median_min(v[24], median_min(v[20], v[8]));
    const median_value s12 = median_max(median_min(v[21], s11), median_min(s7, s8));
    const median_value s13 = median_max(median_min(v[15], v[11]), median_min(s10, s12));
    const median_value s14 = median_min(median_max(s0, s2), median_max(s12, s10));
    const median_value s15 = median_min(s9, s6);
    const median_value s16 = median_max(v[21], s11);
    const median_value s17 = median_min(s14, median_max(s15, s16));
    const median_value s18 = median_min(s13, median_min(s17, median_max(s5, s4)));
    const median_value s19 = median_max(median_min(s3, s18), median_min(median_min(v[16], v[22]), v[14]));
    const median_value s20 = median_max(median_max(median_min(s16, s15), s18), s3);
    return median_min(median_min(s19, median_max(s13, s17)), s20);
}

#endif
