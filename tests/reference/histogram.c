/* `otsu`, `stretch` and `equalize`. The samples are sorted, not counted. */
#include <math.h>
#include <stdlib.h>

#include "internal.h"

__extension__ typedef unsigned __int128 wide;

/* The finite samples that one histogram takes, and their bins in rising order. */
typedef struct ordered {
    ref_type type;
    int bins;
    double least, greatest, *sorted;
    int64_t count;
} ordered;

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Rounded as f32 is, but without its limit on magnitude. */
static double single(double value) {
    return fabs(value) > 1 ? (float)(value / 4) * 4.0 : (float)value;
}

static double bin_of(const ordered *o, double value) {
    if (o->type != REF_F32)
        return value;
    if (o->least == o->greatest)
        return 0;
    return fmin(floor(single(single(value - o->least) / single(o->greatest - o->least)) * o->bins), o->bins - 1);
}

static double edge_of(const ordered *o, double bin) {
    return bin == o->bins ? o->greatest : single(o->least + single(o->greatest - o->least) * bin / o->bins);
}

/* `channel` is -1 for all the colour channels. */
static ordered put_in_order(const ref_image *image, int64_t n, int channel, int bins) {
    const int64_t samples = ref_sample_count(image) / ref_volume_count(image);
    ordered o = {image->format.type, bins, INFINITY, -INFINITY, ref_allocate(samples), 0};
    for (int64_t i = 0; i < samples; i++) {
        const double value = image->samples[n * samples + i];
        const int c = (int)(i % image->format.channels);
        if (!isfinite(value) || (channel < 0 ? c == image->format.alpha : c != channel))
            continue;
        o.sorted[o.count++] = value;
        o.least = fmin(o.least, value);
        o.greatest = fmax(o.greatest, value);
    }
    for (int64_t i = 0; i < o.count; i++)
        o.sorted[i] = bin_of(&o, o.sorted[i]);
    qsort(o.sorted, (size_t)o.count, sizeof *o.sorted, compare);
    return o;
}

/* Whether a / b > c / d, by their continued fractions. */
static bool exceeds(wide a, wide b, wide c, wide d) {
    while (a / b == c / d && a % b && c % d) {
        const wide inverted[] = {d, c % d, b, a % b};
        a = inverted[0], b = inverted[1], c = inverted[2], d = inverted[3];
    }
    return a / b == c / d ? a % b != 0 : a / b > c / d;
}

/* The variance between the classes is (upper sum * lower count - lower sum * upper count)^2 / both counts, but for a
 * factor that all splits share. */
static double otsu_level(const ordered *o) {
    if (o->count >= 1 << 24)
        ref_abort("otsu", "too many samples");
    wide total = 0, lower_sum = 0, best = 0, best_counts = 1;
    double bin = -1;
    for (int64_t i = 0; i < o->count; i++)
        total += (wide)o->sorted[i];
    for (int64_t lower = 1; lower < o->count; lower++) {
        lower_sum += (wide)o->sorted[lower - 1];
        const wide upper = (wide)(o->count - lower), gap = (total - lower_sum) * (wide)lower - lower_sum * upper;
        if (o->sorted[lower] > o->sorted[lower - 1] && exceeds(gap * gap, upper * (wide)lower, best, best_counts)) {
            best = gap * gap;
            best_counts = upper * (wide)lower;
            bin = o->sorted[lower - 1];
        }
    }
    if (bin < 0)
        return o->least < 0 ? nextafterf((float)o->least, -INFINITY) : 0;
    return o->type == REF_F32 ? edge_of(o, bin + 0.5) : bin;
}

double *ref_otsu_levels(const ref_image *image) {
    const int channels = image->format.channels;
    double *levels = ref_allocate(ref_volume_count(image) * channels);
    for (int64_t i = 0; i < ref_volume_count(image) * channels; i++) {
        const ordered o = put_in_order(image, i / channels, (int)(i % channels), 256);
        levels[i] = otsu_level(&o);
        free(o.sorted);
    }
    return levels;
}

ref_result ref_otsu_stage(const ref_image *input, ref_runner run, const void *context) {
    const ref_image prepared = ref_prepare_to_binarise(input, run, context);
    const int channels = prepared.format.channels;
    const ref_result result = {ref_image_create(input, (ref_format){REF_U8, channels, REF_NO_ALPHA}),
                               .promise = REF_EXACT};
    double *levels = ref_otsu_levels(&prepared);
    for (int64_t i = 0, count = ref_sample_count(&prepared); i < count; i++)
        result.exact.samples[i] =
            prepared.samples[i] > levels[i / (count / ref_volume_count(input)) * channels + i % channels] ? 255 : 0;
    free(levels);
    if (prepared.samples != input->samples)
        free(prepared.samples);
    return result;
}

/* The tests' percentiles have at most three decimals. */
static double percentile(const ordered *o, double percent) {
    const int64_t rank = (llround(percent * 1000) * o->count + 99999) / 100000;
    return o->sorted[rank > 0 ? rank - 1 : 0];
}

static double stretched(const ordered *o, double low, double high, double value) {
    if (low == high)
        return value;
    if (o->type == REF_F32) {
        low = edge_of(o, low);
        high = edge_of(o, high + 1);
    }
    return (value - low) * ref_max(o->type) / (high - low);
}

static double equalized(const ordered *o, double value) {
    if (!isfinite(value))
        return isnan(value) ? value : value > 0;
    const double bin = bin_of(o, value);
    int64_t not_above = 0;
    for (int64_t step = INT64_C(1) << 30; step > 0; step /= 2)
        if (not_above + step <= o->count && o->sorted[not_above + step - 1] <= bin)
            not_above += step;
    return ref_max(o->type) * (double)not_above / (double)o->count;
}

ref_result ref_pooled_stage(const char *stage, const ref_image *input) {
    const ref_result result = {ref_image_create(input, input->format), REF_ROUNDED, .copies_alpha = true};
    const int64_t samples = ref_sample_count(input) / ref_volume_count(input);
    const bool stretches = ref_is(stage, "stretch");
    for (int64_t n = 0; n < ref_volume_count(input); n++) {
        const ordered o = put_in_order(input, n, -1, 65536);
        const double low = percentile(&o, ref_number(ref_positional(stage, 0), 1));
        const double high = percentile(&o, ref_number(ref_positional(stage, 1), 99));
        for (int64_t i = n * samples; i < (n + 1) * samples; i++) {
            const double value = input->samples[i];
            if (i % input->format.channels == input->format.alpha)
                result.exact.samples[i] = value;
            else
                result.exact.samples[i] = stretches ? stretched(&o, low, high, value) : equalized(&o, value);
        }
        free(o.sorted);
    }
    return result;
}
