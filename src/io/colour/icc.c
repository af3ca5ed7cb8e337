#include "io/colour/icc.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

enum {
    COLOUR_SPACE_AT = 16,
    CONNECTION_SPACE_AT = 20,
    MAGIC_AT = 36,
    TAG_COUNT_AT = 128,
    TAGS_AT = 132,
    TAG_ENTRY_BYTES = 12,
    TAG_HEAD_BYTES = 8,
    MAX_TAGS = 100
};

const pxf_tone_curve pxf_srgb_curve = {.gamma = 2.4, .a = 1 / 1.055, .b = 0.055 / 1.055, .c = 1 / 12.92, .d = 0.04045};

static const double d50_xyz_to_srgb[3][3] = {
    {3.1341863, -1.6172089, -0.4906941}, {-0.9787485, 1.9161301, 0.0334334}, {0.0719639, -0.2289939, 1.4057537}};

static uint32_t number_at(const uint8_t *bytes, size_t size) {
    return (uint32_t)pxf_load_integer(bytes, size, true);
}

static double fixed_at(const uint8_t *bytes, size_t index) {
    return (int32_t)number_at(bytes + 4 * index, 4) / 65536.0;
}

double pxf_tone_curve_at(const pxf_tone_curve *curve, double x) {
    if (!curve->table)
        return x >= curve->d ? pow(fmax(curve->a * x + curve->b, 0), curve->gamma) + curve->e : curve->c * x + curve->f;
    const double place = x * (curve->table_size - 1), before = fmin(floor(place), curve->table_size - 2);
    const uint8_t *entry = curve->table + 2 * (size_t)before;
    return (number_at(entry, 2) * (before + 1 - place) + number_at(entry + 2, 2) * (place - before)) / UINT16_MAX;
}

bool pxf_tone_curve_is_srgb(const pxf_tone_curve *curve) {
    for (int level = 0; level <= UINT8_MAX; level += 5) {
        const double light = pxf_tone_curve_at(curve, level / 255.0);
        if (!(light > pxf_tone_curve_at(&pxf_srgb_curve, (level - 0.5) / 255) &&
              light < pxf_tone_curve_at(&pxf_srgb_curve, (level + 0.5) / 255)))
            return false;
    }
    return true;
}

int32_t pxf_icc_channels(const pxf_bytes *icc) {
    if (icc->size < TAGS_AT)
        return 0;
    const uint8_t *space = icc->data + COLOUR_SPACE_AT;
    return memcmp(space, "GRAY", 4) == 0   ? 1
           : memcmp(space, "RGB ", 4) == 0 ? 3
           : memcmp(space, "CMYK", 4) == 0 ? 4
                                           : 0;
}

/* What follows the head of that tag if it is of that type, or of any for NULL. `*size` is 0 if there is none. */
static const uint8_t *find_tag(const pxf_bytes *icc, const char *name, const char *type, size_t *size) {
    *size = 0;
    const bool is_profile = icc->size >= TAGS_AT && memcmp(icc->data + MAGIC_AT, "acsp", 4) == 0;
    const size_t count = is_profile ? number_at(icc->data + TAG_COUNT_AT, 4) : 0;
    for (size_t i = 0; i < count && i < MAX_TAGS && TAGS_AT + (i + 1) * TAG_ENTRY_BYTES <= icc->size; i++) {
        const uint8_t *entry = icc->data + TAGS_AT + i * TAG_ENTRY_BYTES;
        const uint64_t at = number_at(entry + 4, 4), bytes = number_at(entry + 8, 4);
        if (memcmp(entry, name, 4) != 0 || bytes < TAG_HEAD_BYTES || at + bytes > icc->size ||
            (type && memcmp(icc->data + at, type, 4) != 0))
            continue;
        *size = bytes - TAG_HEAD_BYTES;
        return icc->data + at + TAG_HEAD_BYTES;
    }
    return NULL;
}

static bool read_formula(const uint8_t *tag, size_t size, pxf_tone_curve *curve) {
    static const size_t counts[] = {1, 3, 4, 5, 7};
    const size_t kind = size >= 4 ? number_at(tag, 2) : PXF_COUNT(counts);
    if (kind >= PXF_COUNT(counts) || size < 4 + 4 * counts[kind])
        return false;
    double p[7] = {1, 1};
    for (size_t i = 0; i < counts[kind]; i++)
        p[i] = fixed_at(tag + 4, i);
    *curve = kind == 2 ? (pxf_tone_curve){.gamma = p[0], .a = p[1], .b = p[2], .e = p[3]}
                       : (pxf_tone_curve){p[0], p[1], p[2], p[3], p[4], p[5], p[6], NULL, 0};
    return true;
}

static bool read_curve(const pxf_bytes *icc, const char *name, pxf_tone_curve *curve) {
    size_t size;
    const uint8_t *tag = find_tag(icc, name, "para", &size);
    if (tag)
        return read_formula(tag, size, curve);
    tag = find_tag(icc, name, "curv", &size);
    if (size < 4 || (size - 4) / 2 < number_at(tag, 4))
        return false;
    const uint32_t count = number_at(tag, 4);
    *curve = count > 1 ? (pxf_tone_curve){.table = tag + 4, .table_size = count}
                       : PXF_POWER_CURVE(count ? number_at(tag + 4, 2) / 256.0 : 1);
    return true;
}

static bool read_primary(const pxf_bytes *icc, const char *name, double rgb[3]) {
    size_t size;
    const uint8_t *xyz = find_tag(icc, name, "XYZ ", &size);
    for (size_t c = 0; size >= 12 && c < 3; c++) {
        const double *row = d50_xyz_to_srgb[c];
        rgb[c] = row[0] * fixed_at(xyz, 0) + row[1] * fixed_at(xyz, 1) + row[2] * fixed_at(xyz, 2);
    }
    return size >= 12;
}

bool pxf_icc_read_shaper(const pxf_bytes *icc, pxf_shaper *shaper) {
    static const char *const curves[] = {"rTRC", "gTRC", "bTRC"}, *const primaries[] = {"rXYZ", "gXYZ", "bXYZ"};
    const int32_t channels = pxf_icc_channels(icc);
    size_t size;
    if (!channels || channels == 4 || memcmp(icc->data + CONNECTION_SPACE_AT, "XYZ ", 4) != 0 ||
        find_tag(icc, "A2B0", NULL, &size) || find_tag(icc, "D2B0", NULL, &size))
        return false;
    *shaper = (pxf_shaper){.primaries = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int c = 0; c < 3; c++)
        if (!read_curve(icc, channels == 1 ? "kTRC" : curves[c], &shaper->curves[c]) ||
            (channels == 3 && !read_primary(icc, primaries[c], shaper->primaries[c])))
            return false;
    return true;
}

/* Profiles of sRGB differ by how their makers rounded and adapted the primaries. */
bool pxf_icc_is_srgb(const pxf_bytes *icc) {
    pxf_shaper shaper;
    bool same = pxf_icc_read_shaper(icc, &shaper);
    for (int c = 0; same && c < 3; c++) {
        same = pxf_tone_curve_is_srgb(&shaper.curves[c]);
        for (int i = 0; i < 3; i++)
            same &= fabs(shaper.primaries[c][i] - (c == i)) < 0.002;
    }
    return same;
}

const uint8_t *pxf_icc_cicp(const pxf_bytes *icc) {
    size_t size;
    const uint8_t *tag = find_tag(icc, "cicp", "cicp", &size);
    return size >= 4 ? tag : NULL;
}
