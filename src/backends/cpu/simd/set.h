/* The instruction set that a vector.c or a lanes.c is being compiled for. Each of those files includes this first.
 * OF_SET(name) is what it exports, and NARROWER(name) the table that takes runs too short for its vectors. */
#ifndef PXF_BACKENDS_CPU_SIMD_SET_H
#define PXF_BACKENDS_CPU_SIMD_SET_H

#if defined(PXF_SET_AVX2)
#include "backends/cpu/simd/avx2.h"
#define OF_SET(name) pxf_avx2_##name
#define NARROWER(name) pxf_plain_##name
#elif defined(PXF_SET_AVX512)
#include "backends/cpu/simd/avx512.h"
#define OF_SET(name) pxf_avx512_##name
#define NARROWER(name) pxf_avx2_##name
#elif defined(PXF_SET_NEON)
#include "backends/cpu/simd/neon.h"
#define OF_SET(name) pxf_neon_##name
#define NARROWER(name) pxf_plain_##name
#else
#define OF_SET(name) pxf_plain_##name
#define NARROWER OF_SET
#endif

#endif
