/* A kernel of your own, on <pixfuse/index.h>: zooms a gray image about its centre, to the nearest sample. Where
 * zooming out uncovers the outside, `border` (a pxf_border) says what lies there.
 *
 * OpenCL: build with -I and pixfuse's include folder. CUDA: #include this file. Launch a thread for each pixel. */
#include <pixfuse/index.h>

#ifdef __CUDACC__
#define KERNEL __global__
#define GLOBAL
#define THREAD_NUMBER ((pxf_index)blockIdx.x * blockDim.x + threadIdx.x)
#else
#define KERNEL __kernel
#define GLOBAL __global
#define THREAD_NUMBER ((pxf_index)get_global_id(0))
#endif

/* `step` is how many input pixels one output pixel spans. */
KERNEL void zoom(GLOBAL const unsigned char *input, GLOBAL unsigned char *output, pxf_index width, pxf_index height,
                 float step, int border) {
    const pxf_index index = THREAD_NUMBER;
    if (index >= width * height)
        return;
    const float middle_x = 0.5f * (float)width, middle_y = 0.5f * (float)height;
    const float x = middle_x + step * (pxf_pixel_center(pxf_index_column(index, width)) - middle_x);
    const float y = middle_y + step * (pxf_pixel_center(pxf_index_row(index, width)) - middle_y);

    const pxf_index column = pxf_border_index((pxf_index)floor(x), width, (pxf_border)border);
    const pxf_index row = pxf_border_index((pxf_index)floor(y), height, (pxf_border)border);
    output[index] = column < 0 || row < 0 ? 0 : input[pxf_index_at(row, column, width)];
}
