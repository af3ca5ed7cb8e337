/* The sweeps between the half spectrum in the strips and a whole one in an image. A real plane's transform at (-kx,
 * -ky) is the conjugate of that at (kx, ky), so each piece of a band has two places in the image: its own and a
 * mirrored one.
 */
#include "primitives/fourier/cpu/fourier_pass.h"

/* Some columns of a band of image n's half spectrum. */
typedef struct piece {
    const pxf_fourier_site *site;
    int64_t n, top, rows, column, columns;
    bool mirrored;
} piece;

static piece band_of(const pxf_fourier_site *site, int64_t n, int64_t band) {
    const int64_t top = band * site->pass->band_rows;
    return (piece){site, n, top, .rows = pxf_min(site->pass->band_rows, site->pass->fourier->height - top)};
}

static int64_t place_in_image(const piece *at, int64_t frequency, int64_t side) {
    const int64_t centre = at->site->pass->fourier->mode == PXF_FOURIER_SPECTRUM ? side / 2 : 0;
    return pxf_index_wrap(centre + (at->mirrored ? -frequency : frequency) - side, side);
}

static int64_t image_row(const piece *at, int64_t row) {
    return place_in_image(at, at->site->pass->down.frequencies[at->top + row], at->site->pass->fourier->height);
}

/* The leftmost. */
static int64_t image_column(const piece *at) {
    return place_in_image(at, at->column + (at->mirrored ? at->columns - 1 : 0), at->site->pass->fourier->width);
}

/* Counts the planes of each pixel in a staged row, up to that of the piece's column k. */
static int64_t staged_index(const piece *at, int64_t channel, int64_t k) {
    return (at->mirrored ? at->columns - 1 - k : k) * at->site->pass->planes + channel;
}

/* The real part in the piece's first row. Lanes are a power of two. */
static float *column_of(const piece *at, int64_t channel, int64_t k) {
    const pxf_fourier_pass *pass = at->site->pass;
    const int64_t column = at->column + k, lanes = pass->kernels->lanes;
    return pxf_strip(at->site, at->n * pass->planes + channel, column >> __builtin_ctzll((uint64_t)lanes)) +
           at->top * pass->band_rows + (column & (lanes - 1));
}

/* The piece's own pixels set the strips, and the mirrored ones are added. */
static void fold_piece(const piece *at) {
    const pxf_fourier_pass *pass = at->site->pass;
    const pxf_type type = pass->fourier->input.type;
    const float scale = (float)(0.5 / pass->fourier->width / pass->fourier->height);
    const int64_t lanes = pass->kernels->lanes;
    const char *loaded[PXF_MOST_BAND_ROWS];
    for (int64_t r = 0; r < at->rows; r++)
        loaded[r] = pxf_fourier_load(at->site, r, at->n, image_row(at, r), image_column(at), at->columns);
    for (int64_t k = 0; k < at->columns; k++)
        for (int64_t c = 0; c < pass->planes; c++) {
            const int64_t index = 2 * staged_index(at, c, k);
            float *value = column_of(at, c, k);
            for (int64_t r = 0; r < at->rows; r++, value += 2 * lanes) {
                const float re = pxf_get_real(type, loaded[r], index) * scale;
                const float im = pxf_get_real(type, loaded[r], index + 1) * scale;
                value[0] = at->mirrored ? value[0] + re : re;
                value[lanes] = at->mirrored ? value[lanes] - im : im;
            }
        }
}

static void repeat_last_column(piece *at) {
    const pxf_fourier_pass *pass = at->site->pass;
    const int64_t lanes = pass->kernels->lanes;
    at->column = pass->fourier->width / 2;
    for (int64_t c = 0; c < pass->planes; c++) {
        float *last = column_of(at, c, 0);
        for (int64_t part = 0; part < 2 * at->rows; part++, last += lanes)
            for (int64_t k = 1; k < lanes - at->column % lanes; k++)
                last[k] = *last;
    }
}

static void stage_complex(const piece *at, int64_t channel) {
    const int64_t lanes = at->site->pass->kernels->lanes;
    const int64_t row_floats = at->site->pass->staged_row_bytes / (int64_t)sizeof(float);
    for (int64_t k = 0; k < at->columns; k++) {
        const float *value = column_of(at, channel, k);
        float *staged = (float *)pxf_staged_row(at->site, 0) + 2 * staged_index(at, channel, k);
        for (int64_t r = 0; r < at->rows; r++, value += 2 * lanes, staged += row_floats) {
            staged[0] = value[0];
            staged[1] = at->mirrored ? 0 - value[lanes] : value[lanes];
        }
    }
}

static void stage_brightness(const piece *at, int64_t channel) {
    const pxf_fourier_pass *pass = at->site->pass;
    const float peak = pxf_from_bits(atomic_load(&at->site->peaks[at->n * pass->planes + channel]));
    const double scale = peak > 0 ? 255.0 / peak : 1;
    for (int64_t k = 0; k < at->columns; k++) {
        const float *values = column_of(at, channel, k);
        const int64_t index = staged_index(at, channel, k);
        for (int64_t r = 0; r < at->rows; r++)
            ((float *)pxf_staged_row(at->site, r))[index] = (float)(values[r * pass->band_rows] * scale);
    }
}

static void unfold_piece(const piece *at) {
    const pxf_fourier_pass *pass = at->site->pass;
    for (int64_t c = 0; c < pass->planes; c++)
        (pass->fourier->mode == PXF_FOURIER_SPECTRUM ? stage_brightness : stage_complex)(at, c);
    for (int64_t r = 0; r < at->rows; r++)
        pxf_fourier_store(at->site, r, at->n, image_row(at, r), image_column(at), at->columns);
}

/* Visits each chunk of the band, and then the mirror image of those of its columns that are from `first` to `last`. */
static void visit_pieces(piece *at, void (*visit)(const piece *), int64_t first, int64_t last) {
    const pxf_fourier_pass *pass = at->site->pass;
    for (int64_t column = 0; column <= pass->fourier->width / 2; column += pass->chunk_pixels)
        for (int mirrored = 0; mirrored < 2; mirrored++) {
            const int64_t end = (mirrored ? last : pass->fourier->width / 2) + 1;
            at->mirrored = mirrored;
            at->column = pxf_max(column, mirrored ? first : 0);
            at->columns = pxf_min(column + pass->chunk_pixels, end) - at->column;
            if (at->columns > 0)
                visit(at);
        }
}

/* The real part of an inverse transform is that of the mean of the spectrum and its mirrored conjugate. */
void pxf_fold_spectrum(const pxf_fourier_site *site, int64_t n, int64_t band) {
    piece at = band_of(site, n, band);
    visit_pieces(&at, fold_piece, 0, site->pass->fourier->width / 2);
    repeat_last_column(&at);
}

/* Column 0, and the middle one of an even width, are their own mirror images. */
void pxf_unfold_spectrum(const pxf_fourier_site *site, int64_t n, int64_t band) {
    piece at = band_of(site, n, band);
    visit_pieces(&at, unfold_piece, 1, (site->pass->fourier->width - 1) / 2);
}
