/* Every Fourier kernel, written once. The file that includes this first defines what plain.c does. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_LANES_H
#define PXF_PRIMITIVES_FOURIER_CPU_LANES_H

#include "primitives/fourier/cpu/lanes_butterflies.h"
#include "primitives/fourier/cpu/lanes_gain.h"
#include "primitives/fourier/cpu/lanes_layout.h"

#define PXF_FOURIER_KERNELS                                                                                   \
    {                                                                                                         \
        LANES, {butterflies_forward, butterflies_backward}, twiddle, amplify, brighten,                       \
            {[PXF_U8] = gather_u8, [PXF_U16] = gather_u16, [PXF_F32] = gather_f32}, scatter, untangle, tangle \
    }

#endif
