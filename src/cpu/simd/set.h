/* The instruction set that a vector.c is being compiled for. Each of those files includes this first. */
#ifndef PXF_CPU_SIMD_SET_H
#define PXF_CPU_SIMD_SET_H

#if defined(PXF_SET_AVX2)
#include "cpu/simd/avx2.h"
#define OF_SET(name) pxf_avx2_##name
#elif defined(PXF_SET_AVX512)
#include "cpu/simd/avx512.h"
#define OF_SET(name) pxf_avx512_##name
#elif defined(PXF_SET_NEON)
#include "cpu/simd/neon.h"
#define OF_SET(name) pxf_neon_##name
#endif

#endif
