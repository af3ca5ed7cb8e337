/* The resample kernels in plain C. */
#include "primitives/resample/cpu/kernels.h"

/* Of the samples number `index` in each of `inputs`, or, without those, of every `step`th sample from `run` on. */
PXF_INLINE float weighted_sum(pxf_arithmetic arithmetic, const void *weights, int32_t taps, pxf_type type,
                              const char *const *inputs, const float *run, int64_t index) {
    int32_t fixed_sum = 0;
    float float_sum = 0;
    double double_sum = 0;
    for (int32_t k = 0; k < taps; k++) {
        const float value = inputs ? pxf_get_real(type, inputs[k], index) : run[k * index];
        if (arithmetic == PXF_ARITHMETIC_FIXED)
            fixed_sum += ((const int16_t *)weights)[k] * (int32_t)value;
        else if (arithmetic == PXF_ARITHMETIC_FLOAT)
            float_sum = fmaf(((const float *)weights)[k], value, float_sum);
        else
            double_sum = fma(((const double *)weights)[k], value, double_sum);
    }
    if (arithmetic == PXF_ARITHMETIC_FIXED)
        return (float)fixed_sum;
    return arithmetic == PXF_ARITHMETIC_FLOAT ? float_sum : (float)double_sum;
}

static void columns(const pxf_column_job *job, float *intermediates) {
    for (int64_t i = 0; i < job->count; i++)
        intermediates[i] = weighted_sum(job->arithmetic, job->weights, job->taps, job->type, job->inputs, NULL, i);
    for (int64_t i = 0; job->next.taps && i < job->count; i++)
        job->next.intermediates[i] = weighted_sum(PXF_ARITHMETIC_FLOAT, job->next.weights, job->next.taps, job->type,
                                                  job->inputs + job->next.first, NULL, i);
}

static void rows(const pxf_row_job *job, void *const results[]) {
    const pxf_reach *reaches = job->axis->reaches + job->x;
    for (int row = 0; row < job->rows; row++)
        for (int64_t x = 0; x < job->width; x++) {
            const void *weights = pxf_resample_weights(job->axis, job->x + x);
            const float *pixel = job->intermediates + row * job->intermediate_pitch +
                                 (int64_t)(reaches[x].first - reaches[0].first) * job->channels;
            for (int32_t c = 0; c < job->channels; c++)
                pxf_put_real(job->type, results[row], x * job->channels + c,
                             weighted_sum(job->axis->arithmetic, weights, reaches[x].count, PXF_F32, NULL, pixel + c,
                                          job->channels));
        }
}

PXF_INLINE float mean_of_two(float a, float b) {
    return fmaf(0.5f, b, fmaf(0.5f, a, 0));
}

PXF_INLINE void halve_sample(pxf_type type, char *to, int64_t i, const char *const lines[2], int64_t left,
                             int64_t right) {
    float columns[2];
    for (int k = 0; k < 2; k++)
        columns[k] =
            mean_of_two(pxf_get_real(type, lines[0], k ? right : left), pxf_get_real(type, lines[1], k ? right : left));
    pxf_put_real(type, to, i, mean_of_two(columns[0], columns[1]));
}

static void halve(const pxf_shape *format, char *to, const char *const lines[2], int64_t count) {
    const int64_t channels = format->channels;
    for (int64_t x = 0; x < count; x++)
        for (int64_t c = 0; c < channels; c++)
            halve_sample(format->type, to, x * channels + c, lines, 2 * x * channels + c, (2 * x + 1) * channels + c);
}

const pxf_resample_kernels pxf_plain_resample_kernels = {1, columns, rows, halve};
