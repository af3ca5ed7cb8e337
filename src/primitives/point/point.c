#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->point = spec->point;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    (void)pass;
    (void)text;
}

static bool rolls(const pxf_pass *pass) {
    return pass->point.roll_x || pass->point.roll_y;
}

static pxf_needs needs(const pxf_pass *pass) {
    if (rolls(pass))
        return (pxf_needs){PXF_ON_WHOLE_IMAGE, PXF_ROWS_IN_ANY_ORDER, .precision = PXF_ARITHMETIC_FIXED};
    return (pxf_needs){PXF_ON_WINDOW, PXF_ROWS_FORWARD, .precision = PXF_ARITHMETIC_FIXED};
}

static bool coordinates(const pxf_pass *pass, pxf_affine *transform) {
    *transform = PXF_IDENTITY;
    return !rolls(pass);
}

static bool split_channels(pxf_pass *pass) {
    (void)pass;
    return true;
}

static pxf_cost cost(const pxf_pass *pass) {
    (void)pass;
    return (pxf_cost){.compile_ms = 300};
}

void pxf_add_point_work(pxf_nanoseconds *total, const pxf_point_program *program, const pxf_shape *result) {
    static const pxf_nanoseconds instruction = {0.06, 3e-5}, power = {1.3, 3e-4};
    const double repeats = pxf_sample_count(result) / (program->per_sample ? 1 : result->channels);
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_opcode opcode = program->instructions[i].opcode;
        if (opcode != PXF_OP_READ && opcode != PXF_OP_CONSTANT)
            pxf_add_work(total, opcode == PXF_OP_POWER ? power : instruction, repeats);
    }
}

const pxf_primitive pxf_point_primitive = {
    PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, pxf_cut_nothing, coordinates, split_channels, cost)};
