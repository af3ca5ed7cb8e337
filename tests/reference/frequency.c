/* The frequency stages. Each channel of each image is a plane of its own, with a bound of its own. */
#include "frequency.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const double relative_bound = 1e-5;

/* One plane's worth of a stage. */
typedef struct plane {
    const char *stage;
    const ref_image *input;
    ref_result *result;
    const double *gains;
    int64_t first_pixel;
    int colour; /* counted without alpha */
} plane;

static int channel_of(ref_format format, int colour) {
    return colour + (format.alpha != REF_NO_ALPHA && colour >= format.alpha);
}

static double take(const plane *p, int64_t pixel, int colour) {
    const ref_format format = p->input->format;
    return p->input->samples[(p->first_pixel + pixel) * format.channels + channel_of(format, colour)];
}

/* An integer may be the nearest to anything in the range, but never a whole level outside it. */
static ref_range stored_range(ref_type type, ref_range range) {
    if (type == REF_F32)
        return (ref_range){range.low - 64 * (double)FLT_TRUE_MIN, range.high + 64 * (double)FLT_TRUE_MIN};
    const double max = ref_max(type), slack = type == REF_U8 ? 0.53 : 1 - 1e-6;
    return (ref_range){fmin(fmax(ceil(range.low - slack), 0), max), fmin(fmax(floor(range.high + slack), 0), max)};
}

static void give(const plane *p, int64_t pixel, int colour, double exact, ref_range range) {
    const ref_format format = p->result->exact.format;
    const int64_t at = (p->first_pixel + pixel) * format.channels + channel_of(format, colour);
    const bool is_spoiled = !isfinite(range.low) || !isfinite(range.high);
    p->result->exact.samples[at] = exact;
    p->result->allowed[at] = is_spoiled ? (ref_range){NAN, NAN} : stored_range(format.type, range);
}

static void give_near(const plane *p, int64_t pixel, int colour, double exact, double largest) {
    const double doubt = p->result->exact.format.type == REF_F32 ? relative_bound * largest : 0;
    give(p, pixel, colour, exact, (ref_range){exact - doubt, exact + doubt});
}

/* Infinite if any value is not finite. */
static double largest_magnitude(const double complex *values, int64_t count) {
    double square = 0;
    for (int64_t i = 0; i < count; i++) {
        const double next = creal(values[i]) * creal(values[i]) + cimag(values[i]) * cimag(values[i]);
        square = isnan(next) ? INFINITY : (next > square ? next : square);
    }
    return sqrt(square);
}

static double complex *bins_of(const plane *p, double *largest) {
    const int64_t count = p->input->width * p->input->height;
    double complex *bins = ref_allocate_complex(count);
    for (int64_t i = 0; i < count; i++)
        bins[i] = take(p, i, p->colour);
    ref_dft(bins, p->input->width, p->input->height);
    *largest = largest_magnitude(bins, count);
    return bins;
}

static void forward(const plane *p) {
    double largest;
    double complex *bins = bins_of(p, &largest);
    for (int64_t i = 0; i < p->input->width * p->input->height; i++) {
        give_near(p, i, 2 * p->colour, creal(bins[i]), largest);
        give_near(p, i, 2 * p->colour + 1, cimag(bins[i]), largest);
    }
    free(bins);
}

/* The bound is on the results alone: the bins are far larger, and would let a wrong result through. */
static void inverse(const plane *p) {
    const int64_t count = p->input->width * p->input->height;
    double complex *values = ref_allocate_complex(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = take(p, i, 2 * p->colour) + take(p, i, 2 * p->colour + 1) * I;
    ref_inverse_dft(values, p->input->width, p->input->height);
    const double largest = largest_magnitude(values, count);
    for (int64_t i = 0; i < count; i++)
        give_near(p, i, p->colour, creal(values[i]), largest);
    free(values);
}

/* Where fftshift puts a pixel of one image. */
static int64_t centred(const ref_image *image, int64_t pixel) {
    const int64_t width = image->width, height = image->height;
    return (pixel / width + height / 2) % height * width + (pixel % width + width / 2) % width;
}

static double brightness(double magnitude, double largest) {
    return largest == 0 ? 0 : 255 * log1p(magnitude < 0 ? 0 : magnitude) / log1p(largest);
}

static void spectrum(const plane *p) {
    double largest;
    double complex *bins = bins_of(p, &largest);
    const double doubt = relative_bound * largest;
    for (int64_t i = 0; i < p->input->width * p->input->height; i++) {
        const double size = cabs(bins[i]);
        give(p, centred(p->input, i), p->colour, brightness(size, largest),
             (ref_range){brightness(size - doubt, largest + doubt), brightness(size + doubt, largest - doubt)});
    }
    free(bins);
}

static double complex *padded_plane(const plane *p, int64_t width, int64_t height, int64_t left, int64_t top) {
    const char *border = ref_border(p->stage);
    const ref_format format = p->input->format;
    const double fill =
        ref_fill(p->stage, format, p->colour + (format.alpha != REF_NO_ALPHA && p->colour >= format.alpha));
    double complex *values = ref_allocate_complex(width * height);
    for (int64_t y = 0; y < height; y++) {
        const int64_t row = ref_stand_in(border, y - top, p->input->height);
        for (int64_t x = 0; x < width; x++) {
            const int64_t column = ref_stand_in(border, x - left, p->input->width);
            values[y * width + x] = row < 0 || column < 0 ? fill : take(p, row * p->input->width + column, p->colour);
        }
    }
    return values;
}

static void filter(const plane *p) {
    const ref_image *in = p->input;
    const int64_t width = ref_padded_length(p->stage, in->width), left = ref_margin(p->stage, in->width);
    const int64_t height = ref_padded_length(p->stage, in->height), top = ref_margin(p->stage, in->height);
    const double offset = ref_number(ref_named(p->stage, "offset"), 0);
    double complex *values = padded_plane(p, width, height, left, top);
    double largest = largest_magnitude(values, width * height);
    ref_dft(values, width, height);
    for (int64_t i = 0; i < width * height; i++)
        values[i] *= p->gains[i];
    ref_inverse_dft(values, width, height);
    for (int64_t i = 0; i < in->width * in->height; i++) {
        values[i] = creal(values[(i / in->width + top) * width + i % in->width + left]) + offset;
        largest = fmax(largest, fabs(creal(values[i])));
    }
    for (int64_t i = 0; i < in->width * in->height; i++)
        give_near(p, i, p->colour, creal(values[i]), largest);
    free(values);
}

static void copy_alpha(const ref_image *input, const ref_result *result) {
    const ref_format from = input->format, to = result->exact.format;
    const double doubt = from.type == to.type ? 0 : FLT_EPSILON;
    for (int64_t i = 0; i < input->width * input->height * input->batch; i++) {
        const double alpha = input->samples[i * from.channels + from.alpha] * ref_max(to.type) / ref_max(from.type);
        result->exact.samples[i * to.channels + to.alpha] = alpha;
        result->allowed[i * to.channels + to.alpha] = (ref_range){alpha * (1 - doubt), alpha * (1 + doubt)};
    }
}

bool ref_is_transform(const char *stage) {
    static const char *const names[] = {"fft",      "ifft",     "spectrum", "lowpass", "highpass",
                                        "bandpass", "bandstop", "notch",    "fftmask"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (ref_is(stage, names[i]))
            return true;
    return false;
}

ref_result ref_transform_stage(const char *stage, const ref_image *input, const ref_image *mask) {
    ref_format format = input->format;
    const bool has_alpha = format.alpha != REF_NO_ALPHA;
    int planes = format.channels - has_alpha;
    void (*apply)(const plane *p) = filter;
    double *gains = NULL;
    if (ref_is(stage, "fft")) {
        apply = forward;
        format = (ref_format){REF_F32, 2 * planes, REF_NO_ALPHA};
    } else if (ref_is(stage, "ifft")) {
        apply = inverse;
        planes /= 2;
        format = (ref_format){REF_F32, planes + has_alpha, has_alpha ? planes : REF_NO_ALPHA};
    } else if (ref_is(stage, "spectrum")) {
        apply = spectrum;
        format = (ref_format){REF_U8, planes, REF_NO_ALPHA};
    } else {
        gains = ref_gains(stage, mask, ref_padded_length(stage, input->width), ref_padded_length(stage, input->height));
    }
    ref_result result = {.exact = ref_image_create(input, format)};
    result.allowed = (ref_range *)ref_allocate(2 * ref_sample_count(&result.exact));
    for (int64_t n = 0; n < input->batch; n++)
        for (int colour = 0; colour < planes; colour++)
            apply(&(plane){stage, input, &result, gains, n * input->width * input->height, colour});
    if (format.alpha != REF_NO_ALPHA)
        copy_alpha(input, &result);
    free(gains);
    return result;
}

ref_result ref_shift_stage(const char *stage, const ref_image *input) {
    const ref_result result = {.exact = ref_image_create(input, input->format), .promise = REF_EXACT};
    const int64_t pixels = input->width * input->height, channels = input->format.channels;
    const bool centres = ref_is(stage, "fftshift");
    for (int64_t i = 0; i < pixels * input->batch; i++) {
        const int64_t moved = i - i % pixels + centred(input, i % pixels);
        for (int64_t c = 0; c < channels; c++)
            result.exact.samples[(centres ? moved : i) * channels + c] =
                input->samples[(centres ? i : moved) * channels + c];
    }
    return result;
}
