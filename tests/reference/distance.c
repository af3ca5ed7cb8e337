/* `distance`, by trying every sample of every line. */
#include <math.h>
#include <stdlib.h>

#include "internal.h"

/* Each of `count` squares, `step` apart, becomes the least of any other plus the square of the way to it. */
static void spread(double *squares, int64_t count, int64_t step) {
    double *places = ref_allocate(count), *values = ref_allocate(count);
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++) {
        places[finite] = (double)i;
        values[finite] = squares[i * step];
        finite += isfinite(squares[i * step]) != 0;
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; squares[i * step] > 0 && k < finite; k++) {
            const double square = values[k] + (places[k] - (double)i) * (places[k] - (double)i);
            squares[i * step] = square < squares[i * step] ? square : squares[i * step];
        }
    }
    free(places);
    free(values);
}

ref_image ref_distances(const ref_image *image) {
    const int64_t lengths[] = {image->width, image->height, image->depth ? image->depth : 1};
    const int64_t count = ref_sample_count(image);
    const ref_image result = ref_image_create(image, (ref_format){REF_F32, image->format.channels, REF_NO_ALPHA});
    for (int64_t i = 0; i < count; i++)
        result.samples[i] = image->samples[i] == 0 ? 0 : INFINITY;
    for (int64_t axis = 0, step = image->format.channels; axis < 3; step *= lengths[axis++])
        for (int64_t i = 0; lengths[axis] > 1 && i < count; i++)
            if (i / step % lengths[axis] == 0)
                spread(result.samples + i, lengths[axis], step);
    /* Rounded as docs/objects.md says. */
    for (int64_t i = 0; i < count; i++)
        result.samples[i] = sqrtf((float)result.samples[i]);
    return result;
}
