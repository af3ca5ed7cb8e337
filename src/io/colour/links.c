#include "io/colour/links.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/colour/lcms.h"
#include "io/samples.h"

/* Tables take integer RGB to sRGB by a profile's curves and matrix. They are several times as fast as Little CMS, and
 * agree with it to within a level. */
enum {
    ONE = 1 << 14, /* steps of linear light from black to white */
    REACH = 4,     /* colours outside sRGB stay within so many times white, either way */
    FIELD_BITS = 21,
    FIELD = (1 << FIELD_BITS) - 1,
    CURVE_STEPS = 4096
};

typedef union colour_tables {
    struct {
        /* What a sample adds to linear red, green and blue, as three fields. In a pixel's sum none is negative. */
        uint64_t shares[3][UINT8_MAX + 1];
        uint8_t levels[2 * REACH * ONE];
    } u8;
    /* These are interpolated, so they go one entry past white. */
    struct {
        float light[3][CURVE_STEPS + 2], primaries[3][3], levels[ONE + 2];
    } u16;
} colour_tables;

/* Whether tables can stand for the profile; if so, this fills `shaper`. Little CMS would move a black that is not 0. */
static bool tables_suit(const pxf_bytes *icc, pxf_type type, pxf_shaper *shaper) {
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

static void fill_u8(const pxf_shaper *shaper, colour_tables *tables) {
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

static void fill_u16(const pxf_shaper *shaper, colour_tables *tables) {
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

static void apply_u8(const colour_tables *tables, const uint8_t *from, uint8_t *to, int32_t count) {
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

static void apply_u16(const colour_tables *tables, const uint16_t *from, uint16_t *to, int32_t count) {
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

enum {
    KEPT_LINKS = 8
};

struct pxf_link {
    int users; /* the list of kept links is one */
    pxf_type type;
    /* Each is quicker than the next, and the first that is there is used. */
    uint16_t *grays; /* the result for each value */
    colour_tables *tables;
    void *lcms;
    size_t icc_bytes;
    uint8_t icc[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pxf_link *kept[KEPT_LINKS];
static size_t oldest;

static void drop(pxf_link *link) {
    if (!link || --link->users)
        return;
    if (link->lcms)
        pxf_lcms_destroy(link->lcms);
    free(link->grays);
    free(link->tables);
    free(link);
}

static pxf_status tabulate_grays(pxf_link *link, pxf_error *error) {
    const int32_t count = link->type == PXF_U8 ? UINT8_MAX + 1 : UINT16_MAX + 1;
    link->grays = malloc((size_t)count * sizeof *link->grays);
    if (!link->grays)
        return pxf_fail_memory(error, "a colour transform");
    for (int32_t i = 0; i < count; i++)
        link->grays[i] = (uint16_t)(link->type == PXF_U8 ? i * 257 : i);
    pxf_lcms_apply(link->lcms, link->grays, link->grays, count);
    for (int32_t i = 0; link->type == PXF_U8 && i < count; i++)
        link->grays[i] = (uint16_t)pxf_rescale(link->grays[i], UINT16_MAX, UINT8_MAX);
    return PXF_OK;
}

static pxf_status fill(pxf_link *link, const pxf_bytes *icc, pxf_error *error) {
    pxf_shaper shaper;
    if (tables_suit(icc, link->type, &shaper)) {
        link->tables = malloc(sizeof *link->tables);
        if (!link->tables)
            return pxf_fail_memory(error, "a colour transform");
        (link->type == PXF_U8 ? fill_u8 : fill_u16)(&shaper, link->tables);
        return PXF_OK;
    }
    const bool few_values = pxf_icc_channels(icc) == 1 && link->type != PXF_F32;
    PXF_TRY(pxf_lcms_create(icc, few_values ? PXF_U16 : link->type, &link->lcms, error));
    return few_values && link->lcms ? tabulate_grays(link, error) : PXF_OK;
}

static pxf_status find_or_create(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error) {
    for (size_t i = 0; i < KEPT_LINKS && kept[i]; i++)
        if (kept[i]->type == type && kept[i]->icc_bytes == icc->size &&
            memcmp(kept[i]->icc, icc->data, icc->size) == 0) {
            *link = kept[i];
            return PXF_OK;
        }
    pxf_link *made = malloc(sizeof *made + icc->size);
    if (!made)
        return pxf_fail_memory(error, "a colour transform");
    *made = (pxf_link){.users = 1, .type = type, .icc_bytes = icc->size};
    memcpy(made->icc, icc->data, icc->size);
    const pxf_status status = fill(made, icc, error);
    if (status != PXF_OK || (!made->lcms && !made->tables)) {
        drop(made);
        return status;
    }
    drop(kept[oldest]);
    *link = kept[oldest] = made;
    oldest = (oldest + 1) % KEPT_LINKS;
    return PXF_OK;
}

pxf_status pxf_link_acquire(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error) {
    *link = NULL;
    pthread_mutex_lock(&lock);
    const pxf_status status = find_or_create(icc, type, link, error);
    if (*link)
        (*link)->users++;
    pthread_mutex_unlock(&lock);
    return status;
}

void pxf_link_apply(const pxf_link *link, const void *from, void *to, int32_t count) {
    if (link->grays && link->type == PXF_U8)
        for (int32_t x = 0; x < count; x++)
            ((uint8_t *)to)[x] = (uint8_t)link->grays[((const uint8_t *)from)[x]];
    else if (link->grays)
        for (int32_t x = 0; x < count; x++)
            ((uint16_t *)to)[x] = link->grays[((const uint16_t *)from)[x]];
    else if (link->tables && link->type == PXF_U8)
        apply_u8(link->tables, from, to, count);
    else if (link->tables)
        apply_u16(link->tables, from, to, count);
    else
        pxf_lcms_apply(link->lcms, from, to, count);
}

void pxf_link_release(pxf_link *link) {
    pthread_mutex_lock(&lock);
    drop(link);
    pthread_mutex_unlock(&lock);
}
