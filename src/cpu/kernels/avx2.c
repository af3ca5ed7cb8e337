/* The vector kernels, compiled for AVX2 and FMA. */
#include "cpu/simd/avx2.h"

#include "cpu/kernels/vector.h"

void pxf_install_avx2(pxf_kernels *kernels) {
    install_vector_kernels(kernels);
}
