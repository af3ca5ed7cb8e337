/* Units of length and time, and a pixel's size as a resolution. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/metadata/texts.h"
#include "io/stack/series.h"

/* The symbols are those of OME. The escapes are the Ångström sign and the Greek mu, which look the same. */
static const struct {
    const char *symbol, *spellings;
    double metres;
} units[] = {
    {"pm", "picometer", 1e-12},
    {"Å", "\xE2\x84\xAB angstrom Angstrom", 1e-10},
    {"nm", "nanometer nanometers nanometre", 1e-9},
    {"µm", "\xCE\xBCm um micron microns Micron Microns micrometer micrometers micrometre", 1e-6},
    {"mm", "millimeter millimeters millimetre", 1e-3},
    {"cm", "centimeter centimeters centimetre", 1e-2},
    {"m", "meter meters metre", 1},
    {"km", "kilometer kilometers kilometre", 1e3},
    {"in", "inch inches", PXF_METRES_PER_INCH},
    {"µs", "\xCE\xBCs us usec µsec", 0},
    {"ms", "msec millisecond milliseconds", 0},
    {"s", "sec second seconds", 0},
    {"min", "minute minutes", 0},
    {"h", "hr hour hours", 0},
    {"d", "day days", 0},
};

const char *pxf_unit_symbol(const char *spelling) {
    if (!spelling || !spelling[strspn(spelling, " ")] || pxf_is_listed(spelling, "pixel pixels px"))
        return NULL;
    for (size_t i = 0; i < PXF_COUNT(units); i++)
        if (pxf_is_listed(spelling, units[i].spellings))
            return units[i].symbol;
    return spelling;
}

/* 0 if it is not a known unit of length. */
static double metres_in(const char *symbol) {
    for (size_t i = 0; symbol && i < PXF_COUNT(units); i++)
        if (strcmp(symbol, units[i].symbol) == 0)
            return units[i].metres;
    return 0;
}

pxf_axis pxf_axis_in(pxf_axis axis, const char *symbol) {
    const double from = metres_in(axis.unit), to = metres_in(symbol);
    if (from > 0 && to > 0) {
        axis.spacing *= from / to;
        axis.unit = symbol;
    }
    return axis;
}

void pxf_resolution_from_spacing(const pxf_axis *y, const pxf_axis *x, pxf_resolution *resolution) {
    if (!(x->spacing > 0 && y->spacing > 0))
        return;
    const double wide = pxf_axis_in(*x, "in").spacing, high = pxf_axis_in(*y, "in").spacing;
    const bool in_inches = metres_in(x->unit) > 0 && metres_in(y->unit) > 0;
    const bool same_unit = strcmp(x->unit ? x->unit : "", y->unit ? y->unit : "") == 0;
    const bool says_something = (in_inches || (same_unit && wide != high)) && isnormal(1 / wide) && isnormal(1 / high);
    *resolution = says_something ? (pxf_resolution){1 / wide, 1 / high, in_inches} : (pxf_resolution){0};
}

/* By continued fractions, so that pixels of 0.3 give 10/3 and read back the same. ImageJ takes the terms as signed. */
static bool nearest_fraction(double value, uint32_t fraction[2]) {
    double numerator = 1, denominator = 0, numerator_before = 0, denominator_before = 1;
    for (double rest = value; !(fabs(numerator - value * denominator) <= 1e-14 * numerator);) {
        const double whole = floor(rest);
        const double above = whole * numerator + numerator_before, below = whole * denominator + denominator_before;
        if (!(above <= INT32_MAX && below <= INT32_MAX))
            break;
        numerator_before = numerator;
        denominator_before = denominator;
        numerator = above;
        denominator = below;
        rest = rest > whole ? 1 / (rest - whole) : INFINITY;
    }
    fraction[0] = (uint32_t)numerator;
    fraction[1] = (uint32_t)denominator;
    return numerator > 0 && fabs(numerator - value * denominator) <= 1e-8 * numerator;
}

bool pxf_tag_spacing(const pxf_axis *y, const pxf_axis *x, pxf_tags *tags) {
    uint32_t across[2], down[2];
    if (!(x->spacing > 0 && y->spacing > 0) || !nearest_fraction(1 / x->spacing, across) ||
        !nearest_fraction(1 / y->spacing, down))
        return false;
    const char *unit = x->unit && y->unit && strcmp(x->unit, y->unit) == 0 ? x->unit : "";
    pxf_tags_set(tags, PXF_TAG_X_RESOLUTION, PXF_TAG_RATIONAL, 1, across);
    pxf_tags_set(tags, PXF_TAG_Y_RESOLUTION, PXF_TAG_RATIONAL, 1, down);
    pxf_tags_set_short(tags, PXF_TAG_RESOLUTION_UNIT,
                       strcmp(unit, "in") == 0   ? PXF_UNIT_INCH
                       : strcmp(unit, "cm") == 0 ? PXF_UNIT_CM
                                                 : PXF_UNIT_NONE);
    return true;
}
