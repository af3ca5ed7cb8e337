#include "comparison.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../setup.h"

pxf_status comparison_read(comparison *pair, const char *path, int64_t page, const pxf_file_options *options,
                           pxf_error *error) {
    CHECK(pxf_reader_open(path, options, &pair->reader, error));
    CHECK(pick_pages(path, pair->reader, options, &pair->taken, &pair->pages, error));
    pair->page = page < 0 ? pair->pages - 1 : page;
    if (pair->page >= pair->pages)
        pair->page = 0; /* the file has changed */
    CHECK(pxf_reader_start_page(pair->reader, pair->taken[pair->page], error));
    const pxf_file_info *info = pxf_reader_get_info(pair->reader);
    pair->input = (picture){.title = "input", .place = {0, 0, (double)info->shape.width, (double)info->shape.height}};
    CHECK(hold_meaning(&pair->input.meaning, info->meaning, NULL, error));
    CHECK(pxf_image_alloc(NULL, &info->shape, &pair->input.image, error));
    return pxf_reader_read(pair->reader, &pair->input.image, error);
}

/* Replaces `*value` if the stage itself has a number of that name. */
static void find_number(const outline *parts, const excerpt *stage, const char *name, double *value) {
    for (const excerpt *number = parts->numbers; number < parts->numbers + parts->number_count; number++)
        if (number->offset - stage->offset < stage->length && number->op == stage->op &&
            strcmp(number->arg->name, name) == 0)
            *value = strtod(parts->text + number->offset, NULL);
}

/* A resized image covers what its input did. Any other keeps the size of its pixels, and is centred unless it is a crop
 * that names its corner. */
static extent place_after(const outline *parts, const excerpt *stage, extent place, const pxf_shape *before,
                          const pxf_shape *after) {
    const char *name = stage->op->name;
    if (strcmp(name, "resize") == 0 || strcmp(name, "fit") == 0 || strcmp(name, "cover") == 0)
        return place;
    const double across = place.width / (double)before->width, down = place.height / (double)before->height;
    double x = floor((double)(before->width - after->width) / 2);
    double y = floor((double)(before->height - after->height) / 2);
    find_number(parts, stage, "x", &x);
    find_number(parts, stage, "y", &y);
    return (extent){place.x + x * across, place.y + y * down, (double)after->width * across,
                    (double)after->height * down};
}

static void name_after_stage(picture *which, const outline *parts, size_t stage) {
    const excerpt *text = &parts->stages[stage];
    snprintf(which->title, sizeof which->title, "%zu. %.*s", stage + 1, (int)text->length, parts->text + text->offset);
}

/* Takes the shape through one stage, and the pixels too if they are to be shown. */
static pxf_status take_stage(comparison *pair, engine *devices, const outline *parts, size_t stage, pxf_shape *shape,
                             held_meaning *meaning, pxf_error *error) {
    char *text = strndup(parts->text + parts->stages[stage].offset, parts->stages[stage].length);
    if (!text)
        return fail_for_memory(error);
    pxf_pipeline *pipeline;
    pxf_status status = engine_parse(devices, text, &pipeline, error);
    free(text);
    if (status == PXF_OK)
        status = pass_shape(devices->cpu, pipeline, shape, meaning, error);
    run_report unused = {0};
    if (status == PXF_OK && stage < pair->between_count)
        status = engine_run(devices, pipeline, picture_at(pair, stage), &pair->between[stage], &unused, error);
    pxf_pipeline_destroy(pipeline);
    return status;
}

static bool needs_stages_apart(const comparison *pair, const outline *parts) {
    const pxf_shape *input = &pair->input.image.shape, *result = &pair->result.image.shape;
    bool moves = input->width != result->width || input->height != result->height;
    for (size_t i = 0; i < parts->stage_count; i++)
        moves |= strcmp(parts->stages[i].op->family, "geometry") == 0;
    return moves || pair->between_count;
}

static pxf_status follow_stages(comparison *pair, engine *devices, const outline *parts, held_meaning *meaning,
                                pxf_error *error) {
    pxf_shape shape = pair->input.image.shape;
    for (size_t stage = 0; stage < parts->stage_count; stage++) {
        const pxf_shape before = shape;
        CHECK(take_stage(pair, devices, parts, stage, &shape, meaning, error));
        pair->result.place = place_after(parts, &parts->stages[stage], pair->result.place, &before, &shape);
        if (stage < pair->between_count)
            pair->between[stage].place = pair->result.place;
        if (pair->between_count)
            name_after_stage(picture_at(pair, stage + 1), parts, stage);
    }
    return PXF_OK;
}

static void drop_between(comparison *pair) {
    for (size_t i = 0; i < pair->between_count; i++)
        picture_free(&pair->between[i]);
    free(pair->between);
    pair->between = NULL;
    pair->between_count = 0;
}

pxf_status comparison_run(comparison *pair, engine *devices, const pxf_pipeline *pipeline, const outline *parts,
                          bool every_stage, pxf_error *error) {
    CHECK(engine_run(devices, pipeline, &pair->input, &pair->result, &pair->report, error));
    pair->result.place = pair->input.place;
    snprintf(pair->result.title, sizeof pair->result.title, "result");
    const size_t wanted = every_stage && parts->stage_count ? parts->stage_count - 1 : 0;
    if (wanted != pair->between_count)
        drop_between(pair);
    if (wanted && !pair->between && !(pair->between = calloc(wanted, sizeof *pair->between)))
        return fail_for_memory(error);
    pair->between_count = wanted;
    held_meaning meaning = {.of_samples = pair->input.meaning.of_samples};
    const pxf_status status =
        needs_stages_apart(pair, parts) ? follow_stages(pair, devices, parts, &meaning, error) : PXF_OK;
    free(meaning.palette);
    if (status != PXF_OK) {
        error->length = 0;
        drop_between(pair);
    }
    return status;
}

void comparison_free(comparison *pair) {
    drop_between(pair);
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
