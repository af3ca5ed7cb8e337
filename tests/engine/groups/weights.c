#include "weights.h"

#include <math.h>

static void draw_weights(double *weights, int count, weight_kind kind, rng *random) {
    double sum = 0;
    for (int k = 0; k < count; k++) {
        if (kind == WEIGHTS_BLUR)
            weights[k] = rng_between(random, 1, 999) / (500.0 * count);
        else if (kind == WEIGHTS_SYMMETRIC && k >= (count + 1) / 2)
            weights[k] = weights[count - 1 - k];
        else if (kind == WEIGHTS_CANCELLING)
            weights[k] = k + 1 < count ? rng_between(random, -9000, 9000) : 1 - sum;
        else
            weights[k] = count > 2 && rng_one_in(random, 8) ? 0 : (2 * rng_unit(random) - 1) * 1.3 / sqrt(count);
        sum += weights[k];
    }
}

static void append_weights(text *pipeline, const char *key, int count, weight_kind kind, rng *random) {
    if (count == 0)
        return;
    double *weights = allocate((size_t)count * sizeof *weights);
    draw_weights(weights, count, kind, random);
    text_append(pipeline, " %s=[", key);
    for (int k = 0; k < count; k++)
        text_append(pipeline, "%.8g%s", weights[k], k + 1 < count ? " " : "]");
    free(weights);
}

void append_filter(text *pipeline, weight_kind kind, int row_taps, int column_taps, ref_type type, rng *random) {
    weight_kind row_kind = kind, column_kind = kind;
    if (kind == WEIGHTS_CANCELLING && row_taps && column_taps)
        *(rng_one_in(random, 2) ? &row_kind : &column_kind) = WEIGHTS_BLUR;
    text_append(pipeline, "%s", rng_one_in(random, 2) ? "correlate" : "convolve");
    append_weights(pipeline, "row", row_taps, row_kind, random);
    append_weights(pipeline, "column", column_taps, column_kind, random);
    if (kind == WEIGHTS_SIGNED || kind == WEIGHTS_SYMMETRIC)
        text_append(pipeline, " offset=%g", ref_max(type) / 2);
    if (kind == WEIGHTS_SIGNED && rng_one_in(random, 2))
        text_append(pipeline, " divide=%g", rng_one_in(random, 2) ? -1.5 : 3);
}

void append_matrix(text *pipeline, matrix_kind kind, int width, int height, ref_type type, rng *random) {
    static const weight_kind drawn_as[] = {WEIGHTS_SIGNED, WEIGHTS_BLUR, WEIGHTS_SIGNED, WEIGHTS_CANCELLING};
    const int count = width * height;
    double *weights = allocate((size_t)count * sizeof *weights), sum = 0;
    draw_weights(weights, count, drawn_as[kind], random);
    text_append(pipeline, "%s [", rng_one_in(random, 2) ? "correlate" : "convolve");
    for (int k = 0; k < count; k++) {
        sum += weights[k] = kind == MATRIX_WHOLE ? rng_between(random, -4, 8) : weights[k];
        text_append(pipeline, "%.8g%s", weights[k], k + 1 == count ? "]" : ((k + 1) % width ? " " : "; "));
    }
    free(weights);
    if (kind == MATRIX_WHOLE && sum != 0)
        text_append(pipeline, " divide=%g", rng_one_in(random, 2) ? sum : exp2(ceil(log2(fabs(sum)))));
    if (kind == MATRIX_SIGNED)
        text_append(pipeline, " offset=%g", ref_max(type) / 2);
}
