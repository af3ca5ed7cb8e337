/* contrast, saturation and hue. */
#include <math.h>

#include "internal.h"

bool ref_is_colour_stage(const char *stage) {
    return ref_is(stage, "contrast") || ref_is(stage, "saturation") || ref_is(stage, "hue");
}

static double brightness_of(const double *rgb) {
    return 0.2989 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
}

/* Gives how many colours the pixel has. */
static int colours_at(const ref_image *image, int64_t pixel, double *colours) {
    int count = 0;
    for (int c = 0; c < image->format.channels; c++)
        if (c != image->format.alpha)
            colours[count++] = image->samples[pixel * image->format.channels + c];
    return count;
}

static double mean_gray(const ref_image *image, int64_t first, int64_t pixels) {
    double sum = 0, count = 0;
    for (int64_t i = first; i < first + pixels; i++) {
        double v[3] = {0}, gray;
        if (colours_at(image, i, v) == 1)
            gray = v[0];
        else if (image->format.type == REF_F32)
            gray = brightness_of(v);
        else
            gray = floor((299 * v[0] + 587 * v[1] + 114 * v[2] + 500) / 1000);
        sum += isfinite(gray) ? gray : 0;
        count += isfinite(gray) ? 1 : 0;
    }
    return count > 0 ? sum / count : 0;
}

/* To HSV and back. */
static void turn_hue(double *rgb, double turns) {
    const double value = fmax(rgb[0], fmax(rgb[1], rgb[2])), least = fmin(rgb[0], fmin(rgb[1], rgb[2]));
    const double chroma = value - least;
    if (chroma == 0)
        return;
    const int top = rgb[0] == value ? 0 : (rgb[1] == value ? 1 : 2);
    const double hue = fmod(2 * top + (rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / chroma + 6 * turns + 12, 6);
    const double up = least + chroma * (hue - floor(hue)), down = value - chroma * (hue - floor(hue));
    const double sectors[6][3] = {{value, up, least},   {down, value, least}, {least, value, up},
                                  {least, down, value}, {up, least, value},   {value, least, down}};
    for (int k = 0; k < 3; k++)
        rgb[k] = sectors[(int)hue][k];
}

/* Nothing is promised near the end of the floats' range, or beside what is not finite. */
static bool is_ordinary(const double *colours) {
    return fabs(colours[0]) + fabs(colours[1]) + fabs(colours[2]) < 1e36;
}

ref_result ref_colour_stage(const char *stage, const ref_image *input) {
    const ref_format format = input->format;
    const ref_result result = {ref_image_create(input, format), REF_WINDOW, .copies_alpha = true};
    const double number = ref_number(ref_positional(stage, 0), 0);
    const int64_t pixels = input->width * input->height * (input->depth ? input->depth : 1);
    const bool contrasts = ref_is(stage, "contrast"), turns = ref_is(stage, "hue");
    double mean = 0;
    for (int64_t i = 0; i < pixels * ref_volume_count(input); i++) {
        if (i % pixels == 0)
            mean = mean_gray(input, i, pixels);
        double v[3] = {0};
        const bool changes = colours_at(input, i, v) == 3 || contrasts, is_known = is_ordinary(v);
        const double gray = contrasts ? mean : brightness_of(v);
        if (changes && is_known && turns)
            turn_hue(v, number);
        for (int k = 0; changes && !turns && k < 3; k++)
            v[k] = fmin(fmax(number * v[k] + (1 - number) * gray, 0), ref_max(format.type));
        for (int64_t c = 0, k = 0, at = i * format.channels; c < format.channels; c++, at++)
            result.exact.samples[at] = c == format.alpha ? input->samples[at] : (is_known ? v[k++] : REF_ANYTHING);
    }
    return result;
}
