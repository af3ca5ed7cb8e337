/* Single samples of any type on the host. */
#include <math.h>
#include <string.h>

#include "core/image.h"
#include "primitives/point/half_math.h"

typedef union any_sample {
    uint8_t u8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    float f32;
    double f64;
} any_sample;

static double value_of(pxf_type type, any_sample sample) {
    switch (type) {
    case PXF_U8:
        return sample.u8;
    case PXF_U16:
        return sample.u16;
    case PXF_F32:
        return sample.f32;
    case PXF_F16:
        return pxf_from_half(sample.u16);
    case PXF_I16:
        return sample.i16;
    case PXF_I32:
        return sample.i32;
    case PXF_U32:
        return sample.u32;
    case PXF_F64:
        break;
    }
    return sample.f64;
}

static any_sample nearest_to(pxf_type type, double value) {
    if (type == PXF_F64)
        return (any_sample){.f64 = isnan(value) ? pxf_canonical(NAN) : value};
    if (type == PXF_F32)
        return (any_sample){.f32 = pxf_canonical((float)value)};
    if (type == PXF_F16)
        return (any_sample){.u16 = (uint16_t)pxf_to_half((float)value)};
    const int64_t whole = pxf_round_within(value, pxf_type_min(type), pxf_type_max(type));
    if (type == PXF_U8)
        return (any_sample){.u8 = (uint8_t)whole};
    return pxf_type_size(type) == 2 ? (any_sample){.u16 = (uint16_t)whole} : (any_sample){.u32 = (uint32_t)whole};
}

double pxf_sample_get(pxf_type type, const void *sample) {
    any_sample copy = {.u64 = 0};
    memcpy(&copy, sample, pxf_type_size(type));
    return value_of(type, copy);
}

void pxf_sample_put(pxf_type type, void *sample, double value) {
    const any_sample nearest = nearest_to(type, value);
    memcpy(sample, &nearest, pxf_type_size(type));
}

uint64_t pxf_sample_bits(pxf_type type, double value) {
    const any_sample nearest = nearest_to(type, value);
    const size_t size = pxf_type_size(type);
    return size == 1 ? nearest.u8 : (size == 2 ? nearest.u16 : (size == 4 ? nearest.u32 : nearest.u64));
}

bool pxf_type_holds(pxf_type type, double value) {
    return isnan(value) ? pxf_is_float_type(type) : value_of(type, nearest_to(type, value)) == value;
}
