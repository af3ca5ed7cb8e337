/* The kernels of thinning in plain C. */
#include "primitives/thinning/cpu/kernels.h"

static void differentiate(const pxf_gradient_row *row, float *const lines[3], int32_t step, int64_t count) {
    const float *above = lines[0], *level = lines[1], *below = lines[2];
    for (int64_t left = 0, middle = step, right = 2 * middle; left < count; left++, middle++, right++) {
        const float x =
            pxf_smooth(above[right], level[right], below[right]) - pxf_smooth(above[left], level[left], below[left]);
        const float y =
            pxf_smooth(below[left] - above[left], below[middle] - above[middle], below[right] - above[right]);
        row->x[left] = x;
        row->y[left] = y;
        row->magnitudes[left] = pxf_squared_magnitude(x, y);
    }
}

static void thin(uint8_t *marks, const pxf_gradient_row rows[3], const pxf_thinning *filter, int64_t count) {
    const int32_t step = filter->window.shape.channels;
    for (int64_t i = step; i < count + step; i++)
        *marks++ = (uint8_t)pxf_thin(rows[1].x[i], rows[1].y[i], rows[0].magnitudes + i, rows[1].magnitudes + i,
                                     rows[2].magnitudes + i, step, filter->low, filter->high);
}

const pxf_thinning_kernels pxf_plain_thinning_kernels = {differentiate, thin};
