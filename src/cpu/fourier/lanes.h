/* Every Fourier kernel, written once. The file that includes this first defines what plain.c does. */
#ifndef PXF_CPU_FOURIER_LANES_H
#define PXF_CPU_FOURIER_LANES_H

#include "cpu/fourier/lanes_butterflies.h"
#include "cpu/fourier/lanes_gain.h"
#include "cpu/fourier/lanes_layout.h"

#define PXF_FOURIER_KERNELS                                                                                   \
    {                                                                                                         \
        LANES, {butterflies_forward, butterflies_backward}, turn, amplify, brighten,                          \
            {[PXF_U8] = gather_u8, [PXF_U16] = gather_u16, [PXF_F32] = gather_f32}, scatter, untangle, tangle \
    }

#endif
