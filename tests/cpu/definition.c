#include "cpu/definition.h"

#include "backends/cpu/kernels/samples.h"
#include "primitives/point/simplify.h"
#include "support/unit.h"

static float read_sample(const pxf_point_program *program, const pxf_image *source, int64_t pixel, int channel) {
    return pxf_get_real(source->shape.type, source->data,
                        program->per_sample ? pixel : pixel * source->shape.channels + channel);
}

void define_program(const pxf_point_program *program, const pxf_image sources[], const pxf_image *target) {
    const pxf_shape *shape = &target->shape;
    const int64_t pixels = shape->width * shape->height * shape->batch * (program->per_sample ? shape->channels : 1);
    float *values = allocate((size_t)program->instruction_count * sizeof *values);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        for (int i = 0; i < program->instruction_count; i++) {
            const pxf_instruction *instruction = &program->instructions[i];
            values[i] = instruction->opcode == PXF_OP_READ
                            ? read_sample(program, &sources[instruction->source], pixel, instruction->channel)
                            : pxf_evaluate(program, i, values);
        }
        for (int c = 0; c < program->output_count; c++)
            pxf_put_real(shape->type, target->data, pixel * program->output_count + c, values[program->outputs[c]]);
    }
    free(values);
}

double weighted_sum(pxf_arithmetic arithmetic, const void *weights, int count, const double values[], double sum) {
    for (int k = 0; k < count; k++)
        if (arithmetic == PXF_ARITHMETIC_FIXED)
            sum += ((const int16_t *)weights)[k] * values[k];
        else if (arithmetic == PXF_ARITHMETIC_FLOAT)
            sum = fmaf(((const float *)weights)[k], (float)values[k], (float)sum);
        else
            sum = fma(((const double *)weights)[k], values[k], sum);
    return sum;
}

/* One channel of one image: `first` is the number of its first sample. The row after the last is a row of the fill. */
static void filter_rows(const pxf_separable *separable, const void *input, int64_t first, double *intermediates) {
    const pxf_shape *shape = &separable->window.shape;
    const bool fixed = separable->arithmetic == PXF_ARITHMETIC_FIXED;
    const int64_t length = shape->width + separable->row.count;
    double *line = allocate((size_t)length * sizeof *line);
    for (int64_t y = 0; y <= shape->height; y++) {
        for (int64_t i = 0; i < length; i++) {
            const int64_t x = pxf_border_index(i - separable->row.anchor, shape->width, separable->window.border);
            line[i] = x < 0 || y == shape->height
                          ? separable->window.fill[first % shape->channels]
                          : pxf_get_real(shape->type, input, first + (y * shape->width + x) * shape->channels);
        }
        for (int64_t x = 0; x < shape->width; x++) {
            const double sum = weighted_sum(separable->arithmetic, separable->row.weights, separable->row.count,
                                            line + x, fixed ? 1 << separable->row_shift >> 1 : 0);
            intermediates[y * shape->width + x] = fixed ? floor(ldexp(sum, -separable->row_shift)) : sum;
        }
    }
    free(line);
}

static void filter_columns(const pxf_separable *separable, const double *intermediates, int64_t first, void *output) {
    const pxf_shape *shape = &separable->window.shape;
    const bool fixed = separable->arithmetic == PXF_ARITHMETIC_FIXED;
    const int64_t length = shape->height + separable->column.count;
    double *line = allocate((size_t)length * sizeof *line);
    for (int64_t x = 0; x < shape->width; x++) {
        for (int64_t i = 0; i < length; i++) {
            const int64_t y = pxf_border_index(i - separable->column.anchor, shape->height, separable->window.border);
            line[i] = intermediates[(y < 0 ? shape->height : y) * shape->width + x];
        }
        for (int64_t y = 0; y < shape->height; y++) {
            const double sum = weighted_sum(separable->arithmetic, separable->column.weights, separable->column.count,
                                            line + y, fixed ? separable->bias : separable->offset);
            pxf_put_real(shape->type, output, first + (y * shape->width + x) * shape->channels,
                         (float)(fixed ? floor(ldexp(sum, -separable->column_shift)) : sum));
        }
    }
    free(line);
}

void define_separable(const pxf_separable *separable, const void *input, void *output) {
    const pxf_shape *shape = &separable->window.shape;
    double *intermediates = allocate((size_t)(shape->width * (shape->height + 1)) * sizeof *intermediates);
    for (int64_t n = 0; n < shape->batch; n++)
        for (int c = 0; c < shape->channels; c++) {
            const int64_t first = n * shape->width * shape->height * shape->channels + c;
            filter_rows(separable, input, first, intermediates);
            filter_columns(separable, intermediates, first, output);
        }
    free(intermediates);
}
