#include "comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../setup.h"

pxf_status comparison_read(comparison *pair, const char *path, int64_t page, const pxf_file_options *options,
                           const pxf_pipeline *pipeline, pxf_error *error) {
    CHECK(pxf_reader_open(path, options, &pair->reader, error));
    CHECK(pick_pages(path, pair->reader, options, &pair->taken, &pair->pages, error));
    pair->page = page < 0 ? pair->pages - 1 : page;
    if (pair->page >= pair->pages)
        pair->page = 0; /* the file has changed */
    CHECK(pxf_reader_start_page(pair->reader, pair->taken[pair->page], error));
    /* The input is shown too, and at full size. */
    CHECK(pxf_reader_prepare(pair->reader, pipeline, false, error));
    const pxf_file_info *info = pxf_reader_get_info(pair->reader);
    pair->input = (picture){.title = "input", .place = {0, 0, (double)info->shape.width, (double)info->shape.height}};
    CHECK(copy_meaning(&pair->input.meaning, info->meaning, NULL, error));
    CHECK(pxf_image_alloc(NULL, &info->shape, &pair->input.image, error));
    return pxf_reader_read(pair->reader, &pair->input.image, error);
}

static void name_after_stage(picture *which, const outline *parts, size_t stage) {
    const outline_span *text = &parts->stages[stage];
    snprintf(which->title, sizeof which->title, "%zu. %.*s", stage + 1, (int)text->length, parts->text + text->offset);
}

/* Takes `planned` through one stage, and the pixels too if they are to be shown. */
static pxf_status take_stage(comparison *pair, engine *devices, const outline *parts, size_t stage, picture *planned,
                             pxf_error *error) {
    char *text = strndup(parts->text + parts->stages[stage].offset, parts->stages[stage].length);
    if (!text)
        return fail_for_memory(error);
    pxf_pipeline *pipeline;
    pxf_status status = engine_parse(devices, text, &pipeline, error);
    free(text);
    if (status == PXF_OK)
        status = plan_shape(devices->cpu, pipeline, planned, error);
    run_report unused = {0};
    if (status == PXF_OK && stage < pair->intermediate_count)
        status = engine_run(devices, pipeline, picture_at(pair, stage), &pair->intermediates[stage], &unused, error);
    pxf_pipeline_destroy(pipeline);
    return status;
}

/* For the intermediate images, and to place a result that was mirrored or rotated on the way. */
static pxf_status follow_stages(comparison *pair, engine *devices, const outline *parts, pxf_error *error) {
    picture planned = without_pixels(&pair->input);
    pxf_status status = PXF_OK;
    for (size_t stage = 0; status == PXF_OK && stage < parts->stage_count; stage++) {
        status = take_stage(pair, devices, parts, stage, &planned, error);
        if (pair->intermediate_count)
            name_after_stage(picture_at(pair, stage + 1), parts, stage);
    }
    pair->result.place = planned.place;
    picture_free(&planned);
    return status;
}

static void drop_intermediates(comparison *pair) {
    for (size_t i = 0; i < pair->intermediate_count; i++)
        picture_free(&pair->intermediates[i]);
    free(pair->intermediates);
    pair->intermediates = NULL;
    pair->intermediate_count = 0;
}

pxf_status comparison_run(comparison *pair, engine *devices, const pxf_pipeline *pipeline, const outline *parts,
                          bool every_stage, pxf_error *error) {
    CHECK(engine_run(devices, pipeline, &pair->input, &pair->result, &pair->report, error));
    snprintf(pair->result.title, sizeof pair->result.title, "result");
    const size_t wanted = every_stage && parts->stage_count ? parts->stage_count - 1 : 0;
    if (wanted != pair->intermediate_count)
        drop_intermediates(pair);
    if (wanted && !pair->intermediates && !(pair->intermediates = calloc(wanted, sizeof *pair->intermediates)))
        return fail_for_memory(error);
    pair->intermediate_count = wanted;
    const pxf_status status = wanted || !pair->result.is_upright ? follow_stages(pair, devices, parts, error) : PXF_OK;
    if (status != PXF_OK) {
        error->length = 0;
        drop_intermediates(pair);
    }
    return status;
}

void comparison_free(comparison *pair) {
    drop_intermediates(pair);
    picture_free(&pair->input);
    picture_free(&pair->result);
    pxf_reader_close(pair->reader);
    free(pair->taken);
}

extent comparison_bounds(comparison *pair) {
    double left = 0, top = 0, right = 0, bottom = 0;
    for (size_t i = 0; i < picture_count(pair); i++) {
        const extent *place = &picture_at(pair, i)->place;
        left = fmin(left, place->x);
        top = fmin(top, place->y);
        right = fmax(right, place->x + place->width);
        bottom = fmax(bottom, place->y + place->height);
    }
    return (extent){left, top, right - left, bottom - top};
}
