/* Halving a level for the next overview. Each sample comes from the valid ones among 2x2: their mean, weighted by
 * alpha, or for classes and black and white their most frequent. It is missing only where all four are. */

#include "core/memory.h"
#include "io/tiff/encoder.h"

#define FOR_ONE_TYPE static inline __attribute__((always_inline))

/* One row of the result. */
typedef struct halving {
    const uint8_t *rows[2], *valid[2]; /* the same twice at an odd end */
    uint8_t *out, *out_valid;
    int64_t width;                   /* of the rows */
    int32_t channels, planes, alpha; /* the last is -1 for none */
    bool picks, has_nodata;
    double nodata;
} halving;

FOR_ONE_TYPE double load(pxf_type type, const void *row, int64_t i) {
    return type == PXF_U8    ? ((const uint8_t *)row)[i]
           : type == PXF_U16 ? ((const uint16_t *)row)[i]
           : type == PXF_I16 ? ((const int16_t *)row)[i]
           : type == PXF_F32 ? (double)((const float *)row)[i]
                             : pxf_sample_get(type, (const uint8_t *)row + i * (int64_t)pxf_type_size(type));
}

/* The value is within the type's range. */
FOR_ONE_TYPE void store(pxf_type type, void *row, int64_t i, double value) {
    if (type == PXF_U8)
        ((uint8_t *)row)[i] = (uint8_t)(int32_t)(value + 0.5);
    else if (type == PXF_U16)
        ((uint16_t *)row)[i] = (uint16_t)(int32_t)(value + 0.5);
    else if (type == PXF_I16)
        ((int16_t *)row)[i] = (int16_t)((int32_t)(value - INT16_MIN + 0.5) + INT16_MIN);
    else if (type == PXF_F32)
        ((float *)row)[i] = (float)value;
    else
        pxf_sample_put(type, (uint8_t *)row + i * (int64_t)pxf_type_size(type), value);
}

/* Of those that are as frequent, the first. */
static double most_frequent(const double *values, int count) {
    int best = 0, most = 0;
    for (int i = 0; i < count; i++) {
        int equal = 0;
        for (int k = i; k < count; k++)
            equal += values[k] == values[i];
        best = equal > most ? i : best;
        most = equal > most ? equal : most;
    }
    return values[best];
}

FOR_ONE_TYPE void halve_sample(pxf_type type, const halving *job, int64_t x, int32_t c) {
    const int32_t plane = job->planes > 1 ? c : 0;
    const bool has_nodata = job->has_nodata && c != job->alpha;
    double values[4], sum = 0, weights = 0;
    int count = 0;
    for (int k = 0; k < 4; k++) {
        const int64_t from = pxf_min(2 * x + k % 2, job->width - 1);
        const double value = load(type, job->rows[k / 2], from * job->channels + c);
        if (job->planes ? !job->valid[k / 2][from * job->planes + plane]
                        : has_nodata && pxf_is_nodata(value, job->nodata))
            continue;
        const double weight = job->alpha < 0 || c == job->alpha
                                  ? 1
                                  : fmax(load(type, job->rows[k / 2], from * job->channels + job->alpha), 0);
        values[count++] = value;
        sum += weight * value;
        weights += weight;
    }
    const int64_t at = x * job->channels + c;
    if (job->planes)
        job->out_valid[x * job->planes + plane] = count ? UINT8_MAX : 0;
    if (!count) {
        store(type, job->out, at, job->planes ? 0 : job->nodata);
        return;
    }
    store(type, job->out, at, job->picks ? most_frequent(values, count) : weights > 0 ? sum / weights : values[0]);
    if (has_nodata && pxf_is_nodata(load(type, job->out, at), job->nodata))
        store(type, job->out, at, values[0]);
}

/* Most squares are all valid, and have a plain mean. */
FOR_ONE_TYPE void halve_row(pxf_type type, const halving *given) {
    const halving job = *given;
    const int64_t channels = job.channels, planes = job.planes;
    const int64_t plain = job.picks || job.alpha >= 0 ? 0 : job.width / 2;
    const double nodata = job.has_nodata ? job.nodata : NAN;
    for (int32_t c = 0; c < channels; c++) {
        const int64_t plane = planes > 1 ? c : 0;
        for (int64_t x = 0; x < plain; x++) {
            const int64_t at = 2 * x * channels + c, to = x * channels + c, of_mask = 2 * x * planes + plane;
            const double a = load(type, job.rows[0], at), b = load(type, job.rows[0], at + channels);
            const double d = load(type, job.rows[1], at), e = load(type, job.rows[1], at + channels);
            const double mean = (a + b + d + e) / 4;
            bool whole = a != nodata && b != nodata && d != nodata && e != nodata && !isnan(mean);
            if (planes) {
                whole &= (job.valid[0][of_mask] & job.valid[0][of_mask + planes] & job.valid[1][of_mask] &
                          job.valid[1][of_mask + planes]) != 0;
                job.out_valid[x * planes + plane] = UINT8_MAX;
            }
            if (whole)
                store(type, job.out, to, mean);
            if (!whole || load(type, job.out, to) == nodata)
                halve_sample(type, &job, x, c);
        }
        for (int64_t x = plain; 2 * x < job.width; x++)
            halve_sample(type, &job, x, c);
    }
}

static void halve_any_row(pxf_type type, const halving *job) {
    if (type == PXF_U8)
        halve_row(PXF_U8, job);
    else if (type == PXF_U16)
        halve_row(PXF_U16, job);
    else if (type == PXF_I16)
        halve_row(PXF_I16, job);
    else if (type == PXF_F32)
        halve_row(PXF_F32, job);
    else
        halve_row(type, job);
}

void pxf_tiff_halve(const pxf_writer *writer, const pxf_tiff_level *from, pxf_region part, const pxf_tiff_level *to) {
    const pxf_meaning *meaning = &writer->changes.meaning;
    const pxf_shape *shape = &writer->shape;
    const int64_t pixel = pxf_pixel_bytes(shape), planes = writer->mask.planes;
    halving job = {.width = part.width,
                   .channels = shape->channels,
                   .planes = writer->mask.planes,
                   .alpha = shape->has_alpha ? shape->alpha : -1,
                   .picks =
                       meaning->classes || meaning->bilevel || writer->options.compression == PXF_COMPRESSION_GROUP4,
                   .has_nodata = pxf_writes_nodata(writer),
                   .nodata = meaning->nodata};
    for (int64_t y = part.y; y < part.y + part.height; y += 2) {
        for (int k = 0; k < 2; k++) {
            const int64_t row = pxf_min(y + k, part.y + part.height - 1);
            job.rows[k] = from->samples + row * from->stride + part.x * pixel;
            job.valid[k] = from->valid + row * from->valid_stride + part.x * planes;
        }
        job.out = to->samples + (to->held + y / 2) * to->stride + part.x / 2 * pixel;
        job.out_valid = to->valid + (to->held + y / 2) * to->valid_stride + part.x / 2 * planes;
        halve_any_row(shape->type, &job);
    }
}
