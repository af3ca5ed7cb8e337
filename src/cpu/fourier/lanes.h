/* Every Fourier kernel, written once. The file that includes this first defines f32v, LANES, UNROLL, splat, fma_f32,
 * transpose, load_reals and store_floats. */
#ifndef PXF_CPU_FOURIER_LANES_H
#define PXF_CPU_FOURIER_LANES_H

#include "cpu/fourier/lanes_butterflies.h"
#include "cpu/fourier/lanes_gain.h"
#include "cpu/fourier/lanes_layout.h"

#define PXF_FOURIER_KERNELS                                                                                   \
    {                                                                                                         \
        LANES, {butterflies_forward, butterflies_backward}, turn, amplify,                                    \
            {[PXF_U8] = gather_u8, [PXF_U16] = gather_u16, [PXF_F32] = gather_f32}, scatter, untangle, tangle \
    }

#endif
