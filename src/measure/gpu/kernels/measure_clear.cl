/* Sets the first `width` words of the work buffer to 0. */
KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    UNROLL
    for (int k = 0; k < PXF_CLEARED_WORDS; k++) {
        const i64 word = ((i64)BLOCK * PXF_CLEARED_WORDS + k) * THREADS + THREAD;
        if (word < arguments.width)
            ((GLOBAL u32 *)work)[word] = 0;
    }
}
