#include "backends/gpu/kernel_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "primitives/point/sample_math.h"

void pxf_kernel_define(pxf_kernel_builder *builder, const char *name, int64_t value) {
    if (builder->outlines) {
        pxf_text_append_bytes(&builder->macros, name, strlen(name));
        pxf_text_append_bytes(&builder->macros, &value, sizeof value);
    } else {
        pxf_text_append(&builder->macros, "#define %s %" PRId64 "\n", name, value);
    }
}

void *pxf_kernel_reserve(pxf_kernel_builder *builder, size_t bytes, size_t *offset) {
    *offset = builder->constant_bytes;
    const size_t padded = (size_t)pxf_round_up(pxf_max((int64_t)bytes, 1), 16);
    char *grown = realloc(builder->constants, *offset + padded);
    if (!grown) {
        builder->failed = true;
        return NULL;
    }
    builder->constants = grown;
    builder->constant_bytes += padded;
    return memset(grown + *offset, 0, padded);
}

void *pxf_kernel_constants(pxf_kernel_builder *builder, const char *macro, size_t bytes) {
    size_t offset;
    void *room = pxf_kernel_reserve(builder, bytes, &offset);
    pxf_kernel_define(builder, macro, (int64_t)offset);
    return room;
}

void pxf_kernel_add_window(pxf_kernel_builder *builder, const pxf_window *window, pxf_kernel_arguments *arguments) {
    pxf_kernel_define(builder, "SAMPLE_SIZE", (int64_t)pxf_type_size(window->shape.type));
    uint32_t *fill = pxf_kernel_constants(builder, "FILL_AT", PXF_MAX_CHANNELS * sizeof *fill);
    for (int c = 0; fill && c < PXF_MAX_CHANNELS; c++)
        fill[c] = window->shape.type == PXF_F32 ? pxf_bits(window->fill[c]) : (uint32_t)window->fill[c];
    arguments->border = (int)window->border;
}

void pxf_kernel_add_border(pxf_kernel_builder *builder, const pxf_window *window, const double *fill,
                           pxf_kernel_arguments *arguments) {
    const pxf_shape *shape = &window->shape;
    const int32_t registers = shape->type == PXF_F64 ? 2 : 1;
    pxf_kernel_define(builder, "SAMPLE_SIZE", (int64_t)pxf_type_size(shape->type));
    uint32_t *words = pxf_kernel_constants(builder, "FILL_AT", (size_t)(shape->channels * registers) * sizeof *words);
    for (int32_t i = 0; words && i < shape->channels * registers; i++)
        words[i] = (uint32_t)(pxf_sample_bits(shape->type, fill[i / registers]) >> i % registers * 32);
    arguments->border = (int)window->border;
}

void pxf_kernel_add_arithmetic(pxf_kernel_builder *builder, pxf_arithmetic arithmetic, int32_t bias, double offset,
                               pxf_kernel_arguments *arguments) {
    pxf_kernel_define(builder, "FIXED", arithmetic == PXF_ARITHMETIC_FIXED);
    pxf_kernel_define(builder, "FLOAT", arithmetic == PXF_ARITHMETIC_FLOAT);
    pxf_kernel_define(builder, "DOUBLE", arithmetic == PXF_ARITHMETIC_DOUBLE);
    if (arithmetic == PXF_ARITHMETIC_DOUBLE)
        memcpy(&arguments->start, &offset, sizeof arguments->start);
    else if (arithmetic == PXF_ARITHMETIC_FLOAT)
        arguments->start = pxf_bits((float)offset);
    else
        arguments->start = bias;
}

static void assemble(const pxf_kernel_builder *builder, const char *const *files, pxf_text *text) {
    pxf_text_append(text, "%s%s%s%s%s%s%s", builder->macros.chars, pxf_text_of_dialect_h, pxf_text_of_index_h,
                    pxf_text_of_sample_math_h, pxf_text_of_transform_plan_h, pxf_text_of_arguments_h,
                    pxf_text_of_samples_h);
    if (builder->has_programs)
        pxf_text_append(text, "%s#line 1 \"generated\"\n%s", pxf_text_of_program_h,
                        builder->programs.chars ? builder->programs.chars : "");
    for (; *files; files++)
        pxf_text_append(text, "%s", *files);
}

/* A file is known by its address. */
static void outline(pxf_kernel_builder *builder, const char *const *files, pxf_text *text) {
    *text = builder->macros;
    builder->macros = (pxf_text){0};
    pxf_text_append_bytes(text, builder->programs.chars, builder->programs.length);
    for (; *files; files++)
        pxf_text_append_bytes(text, (const void *)files, sizeof *files);
}

pxf_status pxf_kernel_finish(pxf_kernel_builder *builder, const pxf_gpu_traits *traits, int32_t threads,
                             int32_t resident_blocks, const char *const *files, pxf_launch *launch, pxf_error *error) {
    pxf_kernel_define(builder, "THREADS", threads);
    pxf_kernel_define(builder, "RESIDENT_BLOCKS", resident_blocks);
    if (traits->ptx)
        pxf_kernel_define(builder, "PXF_PTX", 1);
    if (traits->packed_halves)
        pxf_kernel_define(builder, "PXF_PACKED_HALVES", 1);
    /* Drivers refuse an empty buffer. */
    if (!builder->constant_bytes)
        pxf_kernel_reserve(builder, 1, &(size_t){0});
    const bool built = !builder->failed && !builder->macros.failed && !builder->programs.failed;
    if (built && traits->outlines)
        outline(builder, files, &launch->text);
    else if (built)
        assemble(builder, files, &launch->text);
    launch->threads = threads;
    launch->constants = builder->constants;
    launch->constant_bytes = builder->constant_bytes;
    pxf_text_free(&builder->macros);
    pxf_text_free(&builder->programs);
    return built && !launch->text.failed ? PXF_OK : pxf_fail_memory(error, "a kernel's source");
}
