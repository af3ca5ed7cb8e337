/* Whether a result is as near to the exact one as the manual promises. */
#include <float.h>
#include <math.h>

#include "reference.h"

/* Just under 1, so that the reference's own rounding cannot let a whole level through. */
static const double window_levels = 1 - 1e-6;
/* Rounding to nearest, with room for float arithmetic on 16-bit values. Truncating would not pass. */
static const double point_levels = 0.53;
/* Subnormals are a fixed step apart, so no relative bound can hold among them. */
static const double subnormal_steps = 64 * (double)FLT_TRUE_MIN;

static bool is_same(double got, double exact) {
    return isnan(exact) ? isnan(got) : got == exact && !signbit(got) == !signbit(exact);
}

static bool integer_holds(const ref_result *result, double got, double exact) {
    if (result->promise == REF_EXACT)
        return exact == REF_EITHER ? got == 0 || got == 255 : got == exact;
    const double max = ref_max(result->exact.format.type);
    const double saturated = exact < 0 ? 0 : (exact > max ? max : exact);
    return fabs(got - saturated) < (result->promise >= REF_WINDOW ? window_levels : point_levels);
}

static bool float_holds(const ref_result *result, double got, double exact) {
    if (result->promise == REF_EXACT)
        return is_same(got, exact);
    if (exact == REF_ANYTHING)
        return true;
    if (fabs(exact) <= FLT_MAX)
        return fabs(got - exact) <= 1e-5 * result->largest + subnormal_steps;
    if (result->promise != REF_ROUNDED)
        return !isfinite(got);
    return is_same(got, exact * INFINITY);
}

static bool sample_holds(const ref_result *result, const double *pixel, const double *exact, int c) {
    const ref_format format = result->exact.format;
    double got = pixel[c];
    if (result->allowed) {
        const ref_range range = result->allowed[exact + c - result->exact.samples];
        if (c != format.alpha && result->promise == REF_WEIGHTED)
            got *= pixel[format.alpha] / ref_max(format.type);
        return isnan(range.low) || (range.low <= got && got <= range.high);
    }
    if (c == format.alpha && result->copies_alpha)
        return is_same(got, exact[c]);
    if (c != format.alpha && result->promise == REF_WEIGHTED) {
        if (pixel[format.alpha] == 0 && got != 0)
            return false;
        if (pixel[format.alpha] == 0 && !isfinite(exact[c]))
            return true;
        got *= pixel[format.alpha] / ref_max(format.type);
    }
    return format.type == REF_F32 ? float_holds(result, got, exact[c]) : integer_holds(result, got, exact[c]);
}

int64_t ref_first_breach(const ref_result *result, const double *samples) {
    const int channels = result->exact.format.channels;
    for (int64_t i = 0, count = ref_sample_count(&result->exact); i < count; i += channels)
        for (int c = 0; c < channels; c++)
            if (!sample_holds(result, samples + i, result->exact.samples + i, c))
                return i + c;
    return -1;
}
