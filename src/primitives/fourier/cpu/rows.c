/* The sweeps that transform rows: from pixels to strips, with the padding, and back. */
#include "primitives/fourier/cpu/fourier_pass.h"

/* A filter divides by each side before it sums along it, so that no sum overflows where the image does not. */
static float scale_for(const pxf_fourier *fourier, int32_t side) {
    return fourier->mode == PXF_FOURIER_FILTER ? 1.0f / (float)side : 1.0f;
}

/* Chunks are all of one size, so the last may overlap the one before it. */
static int64_t chunk_start(const pxf_fourier_pass *pass, int64_t x) {
    return pxf_min(x, pass->fourier->input.width - pass->chunk_pixels);
}

/* The image's row that stands at row y of the transform, or -1 for the fill. */
static int64_t source_row(const pxf_fourier *fourier, int64_t y) {
    return pxf_border_index(y - fourier->top, fourier->input.height, fourier->border);
}

/* Every lane is loaded with something of its own plane. What is not wanted is overwritten or never stored. */
static void load_band(const pxf_fourier_site *site, int64_t n, int64_t top, int64_t rows) {
    const pxf_fourier_pass *pass = site->pass;
    const pxf_fourier *fourier = pass->fourier;
    for (int64_t next = 0; next < fourier->input.width; next += pass->chunk_pixels) {
        const int64_t x = chunk_start(pass, next);
        const char *loaded[PXF_MOST_BAND_ROWS], *last = NULL;
        for (int64_t r = 0; r < pass->band_rows; r++) {
            if (r < rows)
                last = pxf_fourier_load(site, r, n, pxf_max(source_row(fourier, top + r), 0), x, pass->chunk_pixels);
            loaded[r] = last;
        }
        pass->kernels->gather[fourier->input.type](site->lines + (fourier->left + x) * pass->band_rows,
                                                   pass->sample_offsets, loaded, pass->chunk_pixels * pass->planes,
                                                   scale_for(fourier, fourier->width));
    }
}

static void pad_columns(const pxf_fourier_pass *pass, float *line, int64_t first, int64_t end, float fill) {
    const pxf_fourier *fourier = pass->fourier;
    for (int64_t x = first; x < end; x++) {
        const int64_t source = pxf_border_index(x - fourier->left, fourier->input.width, fourier->border);
        for (int64_t r = 0; r < pass->band_rows; r++)
            line[x * pass->band_rows + r] = source < 0 ? fill : line[(fourier->left + source) * pass->band_rows + r];
    }
}

static void pad_line(const pxf_fourier_pass *pass, float *line, int64_t top, int64_t rows, float fill) {
    const pxf_fourier *fourier = pass->fourier;
    pad_columns(pass, line, 0, fourier->left, fill);
    pad_columns(pass, line, fourier->left + fourier->input.width, fourier->width, fill);
    for (int64_t r = 0; r < rows; r++)
        if (source_row(fourier, top + r) < 0)
            for (int64_t x = 0; x < fourier->width; x++)
                line[x * pass->band_rows + r] = fill;
}

static pxf_crossing crossing_of(const pxf_fourier_site *site, int64_t n, int64_t channel, int64_t top, int64_t rows) {
    const pxf_fourier_pass *pass = site->pass;
    return (pxf_crossing){.line = site->lines + channel * pass->line_floats,
                          .places = pass->across.places,
                          .width = pass->fourier->width,
                          .strips = pxf_strip(site, n * pass->planes + channel, 0) + top * pass->band_rows,
                          .strip_floats = pass->strip_floats,
                          .rows = rows};
}

void pxf_rows_forward(const pxf_fourier_site *site, int64_t n, int64_t band) {
    const pxf_fourier_pass *pass = site->pass;
    const pxf_fourier *fourier = pass->fourier;
    const int64_t top = band * pass->band_rows, rows = pxf_min(pass->band_rows, fourier->height - top);
    load_band(site, n, top, rows);
    for (int64_t c = 0; c < pass->planes; c++) {
        const pxf_crossing crossing = crossing_of(site, n, c, top, rows);
        pad_line(pass, crossing.line, top, rows, fourier->fill[c] * scale_for(fourier, fourier->width));
        pxf_axis_transform(&pass->across, PXF_FORWARD, crossing.line, site->spare);
        pass->kernels->untangle(&crossing, scale_for(fourier, fourier->height));
        if (band == 0 && fourier->mode == PXF_FOURIER_SPECTRUM)
            atomic_init(&site->peaks[n * pass->planes + c], 0);
    }
}

void pxf_rows_backward(const pxf_fourier_site *site, int64_t n, int64_t band) {
    const pxf_fourier_pass *pass = site->pass;
    const pxf_fourier *fourier = pass->fourier;
    const int64_t top = band * pass->band_rows, rows = pxf_min(pass->band_rows, fourier->result.height - top);
    for (int64_t c = 0; c < pass->planes; c++) {
        const pxf_crossing crossing = crossing_of(site, n, c, fourier->top + top, rows);
        pass->kernels->tangle(&crossing);
        pxf_axis_transform(&pass->across, PXF_BACKWARD, crossing.line, site->spare);
    }
    float *staged[PXF_MOST_BAND_ROWS];
    for (int64_t r = 0; r < pass->band_rows; r++)
        staged[r] = pxf_staged_row(site, r);
    for (int64_t next = 0; next < fourier->result.width; next += pass->chunk_pixels) {
        const int64_t x = chunk_start(pass, next);
        pass->kernels->scatter(staged, site->lines + (fourier->left + x) * pass->band_rows, pass->sample_offsets,
                               pass->chunk_pixels * pass->planes);
        for (int64_t r = 0; r < rows; r++)
            pxf_fourier_store(site, r, n, top + r, x, pass->chunk_pixels);
    }
}
