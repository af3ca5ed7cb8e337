#include "io/colour/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ONE = 1 << 14, /* steps of linear light from black to white */
    REACH = 4,     /* colours outside sRGB stay within so many times white, either way */
    FIELD_BITS = 21,
    FIELD = (1 << FIELD_BITS) - 1,
    CURVE_STEPS = 4096
};

struct pxf_colour_tables {
    pxf_type type;
    union {
        struct {
            /* What a sample adds to linear red, green and blue, as three fields. In a pixel's sum none is negative. */
            uint64_t shares[3][UINT8_MAX + 1];
            uint8_t levels[2 * REACH * ONE];
        } u8;
        /* These are interpolated, so they go one entry past white. */
        struct {
            float light[3][CURVE_STEPS + 2], primaries[3][3], levels[ONE + 2];
        } u16;
    };
};

/* Little CMS would move a black that is not 0. */
bool pxf_colour_tables_suit(const pxf_bytes *icc, pxf_type type, pxf_shaper *shaper) {
    bool suit = type != PXF_F32 && pxf_icc_channels(icc) == 3 && pxf_icc_read_shaper(icc, shaper);
    for (int c = 0; suit && c < 3; c++)
        suit = fabs(pxf_tone_curve_at(&shaper->curves[c], 0)) < 1e-6 &&
               fabs(shaper->primaries[0][c]) + fabs(shaper->primaries[1][c]) + fabs(shaper->primaries[2][c]) <
                   REACH - 0.01;
    return suit;
}

static double light_at(const pxf_tone_curve *curve, double x) {
    return fmin(fmax(pxf_tone_curve_at(curve, fmin(x, 1)), 0), 1);
}

static void fill_u8(const pxf_shaper *shaper, pxf_colour_tables *tables) {
    for (int c = 0; c < 3; c++)
        for (int sample = 0; sample <= UINT8_MAX; sample++) {
            const double light = light_at(&shaper->curves[c], sample / 255.0) * ONE;
            uint64_t fields = 0;
            for (int i = 0; i < 3; i++)
                fields += (uint64_t)(llround(light * shaper->primaries[c][i]) + (c ? 0 : REACH * ONE))
                          << i * FIELD_BITS;
            tables->u8.shares[c][sample] = fields;
        }
    size_t start = 0;
    for (int level = 0; level <= UINT8_MAX; level++) {
        const double next = REACH + pxf_tone_curve_at(&pxf_srgb_curve, (level + 0.5) / 255);
        const size_t end = level < UINT8_MAX ? (size_t)ceil(next * ONE) : sizeof tables->u8.levels;
        memset(tables->u8.levels + start, level, end - start);
        start = end;
    }
}

static void fill_u16(const pxf_shaper *shaper, pxf_colour_tables *tables) {
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < CURVE_STEPS + 2; i++)
            tables->u16.light[c][i] = (float)light_at(&shaper->curves[c], (double)i / CURVE_STEPS);
        for (int i = 0; i < 3; i++)
            tables->u16.primaries[c][i] = (float)(shaper->primaries[c][i] * ONE);
    }
    const pxf_tone_curve *srgb = &pxf_srgb_curve;
    for (int i = 0; i < ONE + 2; i++) {
        const double light = fmin((double)i / ONE, 1);
        const double share =
            light < srgb->c * srgb->d ? light / srgb->c : (pow(light, 1 / srgb->gamma) - srgb->b) / srgb->a;
        tables->u16.levels[i] = (float)(share * UINT16_MAX + 0.5);
    }
}

pxf_colour_tables *pxf_colour_tables_create(const pxf_shaper *shaper, pxf_type type) {
    pxf_colour_tables *tables = malloc(sizeof *tables);
    if (!tables)
        return NULL;
    tables->type = type;
    (type == PXF_U8 ? fill_u8 : fill_u16)(shaper, tables);
    return tables;
}

static void apply_u8(const pxf_colour_tables *tables, const uint8_t *from, uint8_t *to, int32_t count) {
    for (int32_t x = 0; x < count; x++, from += 3, to += 3) {
        const uint64_t sum =
            tables->u8.shares[0][from[0]] + tables->u8.shares[1][from[1]] + tables->u8.shares[2][from[2]];
        for (int c = 0; c < 3; c++)
            to[c] = tables->u8.levels[sum >> c * FIELD_BITS & FIELD];
    }
}

static float interpolate(const float *table, float place) {
    const int32_t before = (int32_t)place;
    return table[before] + (table[before + 1] - table[before]) * (place - (float)before);
}

static void apply_u16(const pxf_colour_tables *tables, const uint16_t *from, uint16_t *to, int32_t count) {
    for (int32_t x = 0; x < count; x++, from += 3, to += 3) {
        float sums[3] = {0};
        for (int c = 0; c < 3; c++) {
            const float light = interpolate(tables->u16.light[c], (float)from[c] * ((float)CURVE_STEPS / UINT16_MAX));
            for (int i = 0; i < 3; i++)
                sums[i] += light * tables->u16.primaries[c][i];
        }
        for (int c = 0; c < 3; c++)
            to[c] = (uint16_t)interpolate(tables->u16.levels, sums[c] > ONE ? ONE : sums[c] > 0 ? sums[c] : 0);
    }
}

void pxf_colour_tables_apply(const pxf_colour_tables *tables, const void *from, void *to, int32_t count) {
    if (tables->type == PXF_U8)
        apply_u8(tables, from, to, count);
    else
        apply_u16(tables, from, to, count);
}
