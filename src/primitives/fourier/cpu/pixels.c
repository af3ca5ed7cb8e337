/* A Fourier pass's load and store programs, between the images and the staged rows. */
#include "primitives/fourier/cpu/fourier_pass.h"

const char *pxf_fourier_load(const pxf_fourier_site *site, int64_t staged_row, int64_t n, int64_t y, int64_t x,
                             int64_t count) {
    const pxf_point_program *program = &site->pass->pass->load;
    const pxf_shape *shape = &site->pass->fourier->input;
    pxf_pixel_run target = pxf_packed_span(pxf_staged_row(site, staged_row), shape->channels, shape->type);
    for (int64_t left = count, run = 0; left > 0; left -= run, x = 0) {
        const pxf_pixel_run source = pxf_image_pixel_run(&site->images[program->sources[0]], n, y, x);
        run = pxf_min(left, shape->width - x);
        if (run == count && pxf_point_is_copy(program) && pxf_pixel_run_is_packed(&source))
            return source.data;
        pxf_routine_run(&site->pass->load, site->routine_scratch, &source, &target, run);
        target.data += run * target.pixel_step;
    }
    return pxf_staged_row(site, staged_row);
}

void pxf_fourier_store(const pxf_fourier_site *site, int64_t staged_row, int64_t n, int64_t y, int64_t x,
                       int64_t count) {
    const pxf_pass *pass = site->pass->pass;
    const pxf_shape *shape = &pass->fourier.result;
    pxf_pixel_run sources[PXF_MAX_SOURCES] = {
        pxf_packed_span(pxf_staged_row(site, staged_row), shape->channels, PXF_F32)};
    for (int64_t left = count, run = 0; left > 0; left -= run, x = 0) {
        for (int32_t s = 1; s < pass->store.source_count; s++)
            sources[s] = pxf_image_pixel_run(&site->images[pass->store.sources[s]], n, y, x);
        const pxf_pixel_run target = pxf_image_pixel_run(&site->images[pass->target], n, y, x);
        run = pxf_min(left, shape->width - x);
        pxf_routine_run(&site->pass->store, site->routine_scratch, sources, &target, run);
        sources[0].data += run * sources[0].pixel_step;
    }
}
