#include "comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pxf_status comparison_open(comparison *pair, const char *path, int64_t volume, const pxf_file_options *options,
                           const pxf_pipeline *pipeline, pxf_error *error) {
    CHECK(pxf_reader_open(path, options, &pair->reader, error));
    CHECK(pxf_volumes_create(pair->reader, pipeline, &pair->volumes, error));
    pair->volume_count = pxf_volumes_count(pair->volumes);
    pair->volume = volume < 0 ? pair->volume_count - 1 : volume;
    if (pair->volume >= pair->volume_count)
        pair->volume = 0; /* the file has changed */
    const pxf_volume *found;
    CHECK(pxf_volumes_start(pair->volumes, pair->volume, &found, error));
    /* The input is shown too, and at full size. */
    CHECK(pxf_reader_prepare(pair->reader, pipeline, false, error));
    CHECK(pxf_volumes_start(pair->volumes, pair->volume, &found, error));
    pair->input = (picture){.volume.shape = found->shape,
                            .title = "input",
                            .place = {0, 0, (double)found->shape.width, (double)found->shape.height}};
    return copy_meaning(&pair->input.meaning, found->meaning, NULL, error);
}

pxf_status comparison_read(comparison *pair, pxf_error *error) {
    const pxf_shape shape = pair->input.volume.shape;
    CHECK(pxf_image_alloc(NULL, &shape, &pair->input.volume, error));
    picture_show_slice(&pair->input, 0);
    return pxf_volumes_read(pair->volumes, &pair->input.volume, error);
}

static double share_of_depth(const comparison *pair, int64_t slice) {
    return ((double)slice + 0.5) / (double)pair->input.volume.shape.batch;
}

void comparison_show_slice(comparison *pair, int64_t slice) {
    for (size_t i = 0; i < picture_count(pair); i++)
        picture_show_slice(picture_at(pair, i), share_of_depth(pair, slice));
}

int64_t comparison_page(const comparison *pair) {
    const pxf_meaning *meaning = &pair->input.meaning.of_samples;
    return meaning->slice_pages ? meaning->slice_pages[pair->input.slice] : meaning->page;
}

static void name_after_stage(picture *which, const outline *parts, size_t stage) {
    const outline_span *text = &parts->stages[stage];
    snprintf(which->title, sizeof which->title, "%zu. %.*s", stage + 1, (int)text->length, parts->text + text->offset);
}

/* Even a run that fails may have given the picture other memory. */
static pxf_status run_into_picture(const comparison *pair, engine *devices, const pxf_pipeline *pipeline,
                                   const picture *from, picture *to, run_report *report, pxf_error *error) {
    const pxf_status status = engine_run(devices, pipeline, from, to, report, error);
    if (to->volume.data)
        picture_show_slice(to, share_of_depth(pair, pair->input.slice));
    return status;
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
        status = run_into_picture(pair, devices, pipeline, picture_at(pair, stage), &pair->intermediates[stage],
                                  &unused, error);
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
    CHECK(run_into_picture(pair, devices, pipeline, &pair->input, &pair->result, &pair->report, error));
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
    pxf_volumes_destroy(pair->volumes);
    pxf_reader_close(pair->reader);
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
