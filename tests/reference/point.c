/* The stages that look at one pixel. */
#include <math.h>
#include <stdlib.h>

#include "internal.h"

enum {
    MAX_CHANNELS = 64
};

typedef struct pixel {
    ref_format format;
    double samples[MAX_CHANNELS];
} pixel;

typedef struct arguments {
    double numbers[MAX_CHANNELS];
    int count;
    ref_type type;
    double lists[2][MAX_CHANNELS]; /* the first two arguments, for each colour */
} arguments;

static int colour_count(const pixel *p) {
    return p->format.channels - (p->format.alpha != REF_NO_ALPHA);
}

/* The k-th channel that is not alpha. */
static double *colour(pixel *p, int k) {
    return &p->samples[k + (p->format.alpha != REF_NO_ALPHA && k >= p->format.alpha)];
}

/* Gives the pixel `count` colours, all `value`, and its alpha after them. */
static void set_colours(pixel *p, int count, double value) {
    if (p->format.alpha != REF_NO_ALPHA) {
        p->samples[count] = p->samples[p->format.alpha];
        p->format.alpha = count;
    }
    p->format.channels = count + (p->format.alpha != REF_NO_ALPHA);
    for (int k = 0; k < count; k++)
        *colour(p, k) = value;
}

static void gamma_stage(pixel *p, const arguments *given) {
    const double max = ref_max(p->format.type);
    for (int k = 0; k < colour_count(p); k++)
        *colour(p, k) = copysign(max * pow(fabs(*colour(p, k)) / max, given->numbers[0]), *colour(p, k));
}

static void invert(pixel *p, const arguments *given) {
    (void)given;
    for (int k = 0; k < colour_count(p); k++)
        *colour(p, k) = ref_max(p->format.type) - *colour(p, k);
}

static void levels(pixel *p, const arguments *given) {
    const double low = given->numbers[0], high = given->numbers[1];
    for (int k = 0; k < colour_count(p); k++)
        *colour(p, k) = (*colour(p, k) - low) / (high - low) * ref_max(p->format.type);
}

static void clamp(pixel *p, const arguments *given) {
    for (int k = 0; k < colour_count(p); k++)
        if (!isnan(*colour(p, k)))
            *colour(p, k) = fmin(fmax(*colour(p, k), given->numbers[0]), given->numbers[1]);
}

static void gray(pixel *p, const arguments *given) {
    (void)given;
    if (colour_count(p) == 3)
        set_colours(p, 1, 0.299 * *colour(p, 0) + 0.587 * *colour(p, 1) + 0.114 * *colour(p, 2));
}

static void rgb(pixel *p, const arguments *given) {
    (void)given;
    if (colour_count(p) == 1)
        set_colours(p, 3, *colour(p, 0));
}

static void channel(pixel *p, const arguments *given) {
    const pixel before = *p;
    bool has_colour = false;
    p->format.channels = given->count;
    p->format.alpha = REF_NO_ALPHA;
    for (int c = 0; c < given->count; c++) {
        const int picked = (int)given->numbers[c];
        p->samples[c] = before.samples[picked];
        if (picked != before.format.alpha)
            has_colour = true;
        else if (p->format.alpha == REF_NO_ALPHA)
            p->format.alpha = c;
    }
    if (!has_colour)
        p->format.alpha = REF_NO_ALPHA;
}

static void flatten(pixel *p, const arguments *given) {
    if (p->format.alpha == REF_NO_ALPHA)
        return;
    const double max = ref_max(p->format.type);
    const double opacity = p->samples[p->format.alpha] / max;
    for (int k = 0; k < colour_count(p); k++)
        p->samples[k] = *colour(p, k) * opacity + (given->count ? given->lists[0][k] : max) * (1 - opacity);
    p->format.channels--;
    p->format.alpha = REF_NO_ALPHA;
}

static void change_type(pixel *p, ref_type type, bool scales_colour) {
    for (int c = 0; c < p->format.channels; c++) {
        if (scales_colour || c == p->format.alpha)
            p->samples[c] = p->samples[c] * ref_max(type) / ref_max(p->format.type);
        if (type != REF_F32 && isnan(p->samples[c]))
            p->samples[c] = 0;
    }
    p->format.type = type;
}

static void convert(pixel *p, const arguments *given) {
    change_type(p, given->type, true);
}

static void cast(pixel *p, const arguments *given) {
    change_type(p, given->type, false);
}

static void linear(pixel *p, const arguments *given) {
    (void)given;
    change_type(p, REF_F32, true);
    for (int k = 0; k < colour_count(p); k++) {
        const double v = fabs(*colour(p, k));
        *colour(p, k) = copysign(v <= 0.04045 ? v / 12.92 : pow((v + 0.055) / 1.055, 2.4), *colour(p, k));
    }
}

static void srgb(pixel *p, const arguments *given) {
    (void)given;
    change_type(p, REF_F32, true);
    for (int k = 0; k < colour_count(p); k++) {
        const double v = fabs(*colour(p, k));
        *colour(p, k) = copysign(v <= 0.0031308 ? v * 12.92 : 1.055 * pow(v, 1 / 2.4) - 0.055, *colour(p, k));
    }
}

static void normalize(pixel *p, const arguments *given) {
    change_type(p, REF_F32, true);
    for (int k = 0; k < colour_count(p); k++)
        *colour(p, k) = (*colour(p, k) - given->lists[0][k]) / given->lists[1][k];
}

static void threshold(pixel *p, const arguments *given) {
    const bool has_alpha = p->format.alpha != REF_NO_ALPHA, is_mixed = has_alpha || colour_count(p) == 3;
    double doubt = 1;
    if (p->format.type == REF_F32) {
        for (int c = 0; c < p->format.channels; c++)
            doubt = fmax(doubt, fabs(p->samples[c]));
        doubt *= 1e-5;
    }
    flatten(p, &(arguments){.count = 0});
    gray(p, given);
    for (int c = 0; c < p->format.channels; c++) {
        const double above = p->samples[c] - given->numbers[0];
        const bool is_unsure = is_mixed && (fabs(above) <= doubt || (has_alpha && isinf(doubt)));
        p->samples[c] = is_unsure ? REF_EITHER : (above > 0 ? 255 : 0);
    }
    p->format.type = REF_U8;
}

typedef struct operation {
    const char *name;
    void (*apply)(pixel *p, const arguments *given);
    ref_promise promise;
} operation;

static const operation *find_operation(const char *stage) {
    static const operation operations[] = {
        {"gamma", gamma_stage, REF_ROUNDED}, {"invert", invert, REF_ROUNDED},
        {"levels", levels, REF_ROUNDED},     {"clamp", clamp, REF_ROUNDED},
        {"gray", gray, REF_MIXED},           {"rgb", rgb, REF_EXACT},
        {"channel", channel, REF_EXACT},     {"flatten", flatten, REF_MIXED},
        {"convert", convert, REF_ROUNDED},   {"cast", cast, REF_ROUNDED},
        {"threshold", threshold, REF_EXACT}, {"linear", linear, REF_ROUNDED},
        {"srgb", srgb, REF_ROUNDED},         {"normalize", normalize, REF_ROUNDED},
    };
    for (size_t i = 0; i < sizeof operations / sizeof operations[0]; i++)
        if (ref_is(stage, operations[i].name))
            return &operations[i];
    ref_abort(stage, "no such stage");
}

static void read_list(const char *word, double *list) {
    int count = 0;
    double *values = *word == '[' ? ref_list(word, &count) : NULL;
    for (int k = 0; k < MAX_CHANNELS; k++)
        list[k] = values ? values[k % count] : ref_number(word, 0);
    free(values);
}

static arguments read_arguments(const char *stage) {
    arguments given = {.count = 0};
    for (const char *word; given.count < MAX_CHANNELS && (word = ref_positional(stage, given.count));) {
        if (given.count < 2)
            read_list(word, given.lists[given.count]);
        given.numbers[given.count++] = ref_number(word, 0);
        given.type = ref_is(word, "u8") ? REF_U8 : (ref_is(word, "u16") ? REF_U16 : REF_F32);
    }
    return given;
}

ref_result ref_point_stage(const char *stage, const ref_image *input) {
    const operation *op = find_operation(stage);
    const arguments given = read_arguments(stage);
    pixel p = {.format = input->format};
    op->apply(&p, &given);
    ref_result result = {.exact = ref_image_create(input, p.format), .promise = op->promise};
    result.copies_alpha = p.format.type == input->format.type;
    for (int k = 0; op->apply == flatten && input->format.alpha != REF_NO_ALPHA && k < p.format.channels; k++)
        result.largest = fmax(result.largest, given.count ? fabs(given.lists[0][k]) : 1);

    const double *from = input->samples;
    double *to = result.exact.samples;
    for (int64_t i = 0; i < input->width * input->height * input->batch; i++) {
        p.format = input->format;
        for (int c = 0; c < p.format.channels; c++)
            p.samples[c] = *from++;
        op->apply(&p, &given);
        for (int c = 0; c < p.format.channels; c++)
            *to++ = p.samples[c];
    }
    return result;
}
