/* `bilateral` and `clahe`. */
#include <math.h>
#include <stdlib.h>

#include "plane.h"

int ref_bilateral_radius(const char *stage) {
    return (int)ref_number(ref_named(stage, "radius"), ceil(2 * ref_number(ref_positional(stage, 0), 0)));
}

typedef struct bilateral {
    const ref_image *input;
    const char *border;
    double sigma, range, fill[64];
    int radius;
} bilateral;

static const double *pixel_at(const bilateral *b, int64_t n, int64_t x, int64_t y) {
    const ref_image *image = b->input;
    x = ref_stand_in(b->border, x, image->width);
    y = ref_stand_in(b->border, y, image->height);
    return x < 0 || y < 0 ? b->fill
                          : image->samples + ((n * image->height + y) * image->width + x) * image->format.channels;
}

static void bilateral_pixel(const bilateral *b, int64_t n, int64_t x, int64_t y, double *result) {
    const int channels = b->input->format.channels, alpha = b->input->format.alpha;
    const double *centre = pixel_at(b, n, x, y);
    double total = 0;
    for (int dy = -b->radius; dy <= b->radius; dy++) {
        for (int dx = -b->radius; dx <= b->radius; dx++) {
            const double *other = pixel_at(b, n, x + dx, y + dy);
            double distance = 0;
            for (int c = 0; c < channels; c++)
                distance += c == alpha ? 0 : fabs(other[c] - centre[c]);
            if (dx * dx + dy * dy > b->radius * b->radius || !isfinite(distance))
                continue;
            const double weight = exp(-(dx * dx + dy * dy) / (2 * b->sigma * b->sigma) -
                                      distance * distance / (2 * b->range * b->range)) *
                                  (alpha == REF_NO_ALPHA ? 1 : other[alpha]);
            total += weight;
            for (int c = 0; c < channels; c++)
                result[c] += weight * other[c];
        }
    }
    const bool stays = !(total > 0) || (alpha != REF_NO_ALPHA && !(centre[alpha] > 0));
    for (int c = 0; c < channels; c++)
        result[c] = stays || c == alpha ? centre[c] : result[c] / total;
}

ref_result ref_bilateral_stage(const char *stage, const ref_image *input) {
    const ref_format format = input->format;
    bilateral b = {input, ref_border(stage), ref_number(ref_positional(stage, 0), 0),
                   ref_number(ref_positional(stage, 1), 0), .radius = ref_bilateral_radius(stage)};
    for (int c = 0; c < format.channels; c++)
        b.fill[c] = ref_fill(stage, format, c);
    const ref_result result = {ref_image_create(input, format), REF_WINDOW, .copies_alpha = true,
                               .largest = ref_largest_fill(stage, format)};
    for (int64_t i = 0; i < input->width * input->height * input->batch; i++)
        bilateral_pixel(&b, i / input->width / input->height, i % input->width, i / input->width % input->height,
                        result.exact.samples + i * format.channels);
    return result;
}

/* `table` arrives cleared. */
static void equalise_tile(const ref_plane *plane, int64_t left, int64_t top, const int64_t side[2], double clip,
                          double *table) {
    const int bins = (int)ref_max(plane->type) + 1;
    const double area = (double)(side[0] * side[1]), limit = clip > 0 ? fmax(floor(clip * area / bins), 1) : area;
    for (int64_t y = top; y < top + side[1]; y++)
        for (int64_t x = left; x < left + side[0]; x++)
            table[(int)plane->samples[ref_stand_in("mirror", y, plane->height) * plane->width +
                                      ref_stand_in("mirror", x, plane->width)]]++;
    int64_t excess = 0;
    for (int bin = 0; bin < bins; bin++)
        excess += (int64_t)fmax(table[bin] - limit, 0);
    const int64_t each = excess / bins, rest = excess % bins;
    for (int bin = 0; bin < bins; bin++)
        table[bin] = fmin(table[bin], limit) + (double)each;
    for (int64_t k = 0; k < rest; k++)
        table[k * (bins / rest)]++;
    double count = 0;
    for (int bin = 0; bin < bins; bin++) {
        count += table[bin];
        table[bin] = rintf((float)count * ((float)(bins - 1) / (float)area));
    }
}

static void clahe_plane(const char *stage, const ref_plane *plane) {
    int64_t tiles[2] = {8, 8};
    char *rest = NULL;
    if (ref_named(stage, "tiles"))
        tiles[0] = tiles[1] = strtol(ref_named(stage, "tiles"), &rest, 10);
    if (rest && *rest == 'x')
        tiles[1] = strtol(rest + 1, NULL, 10);
    const bool pads = plane->width % tiles[0] || plane->height % tiles[1];
    const int64_t side[2] = {plane->width / tiles[0] + pads, plane->height / tiles[1] + pads};
    const int64_t bins = (int64_t)ref_max(plane->type) + 1;
    double *tables = ref_allocate(tiles[0] * tiles[1] * bins);
    for (int64_t t = 0; t < tiles[0] * tiles[1]; t++)
        equalise_tile(plane, t % tiles[0] * side[0], t / tiles[0] * side[1], side,
                      ref_number(ref_named(stage, "clip"), 2), tables + t * bins);
    for (int64_t i = 0; i < plane->width * plane->height; i++) {
        const int64_t place[2] = {i % plane->width, i / plane->width};
        double sum = 0;
        for (int corner = 0; corner < 4; corner++) {
            double weight = 1;
            int64_t tile[2];
            for (int axis = 0; axis < 2; axis++) {
                const double at = (double)place[axis] / (double)side[axis] - 0.5,
                             centre = floor(at) + (corner >> axis & 1);
                weight *= 1 - fabs(at - centre);
                tile[axis] = (int64_t)fmin(fmax(centre, 0), (double)tiles[axis] - 1);
            }
            sum += weight * tables[(tile[1] * tiles[0] + tile[0]) * bins + (int64_t)plane->samples[i]];
        }
        plane->samples[i] = sum;
    }
    free(tables);
}

ref_result ref_clahe_stage(const char *stage, const ref_image *input) {
    return ref_filter_planes(stage, input, clahe_plane, REF_ROUNDED);
}
