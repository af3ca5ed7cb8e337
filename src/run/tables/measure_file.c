/* Measuring a file's pages or volumes, one by one.
 *
 * Where the labels and the image under them fit in memory together, the file is read once. Otherwise the labels are
 * made first and wait as runs, and a second reading brings the image to them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/stack/volumes.h"
#include "run/files/errand.h"
#include "run/plan.h"
#include "run/tables/tables.h"

enum {
    BAND_BYTES = 2 << 20 /* of waiting labels that are measured at a time */
};

/* Of one page or volume. */
typedef struct survey {
    pxf_worker *worker;
    pxf_volumes *volumes;
    pxf_slab_sink sink;
    pxf_shape labels;
    pxf_plan *intensity;
    pxf_measurer *measurer;
    pxf_held_labels held;
    pxf_image band;
    int64_t rows_done; /* through all slices */
} survey;

static void use_pipeline(pxf_worker *worker, const pxf_pipeline *pipeline) {
    if (worker->choice.pipeline != pipeline)
        pxf_device_choice_drop_plans(&worker->choice);
    worker->choice.pipeline = pipeline;
    worker->report.values = NULL;
}

static bool same_places(const pxf_changes *a, const pxf_changes *b) {
    const pxf_affine *p = &a->map, *q = &b->map;
    const double apart = fabs(p->xx - q->xx) + fabs(p->xy - q->xy) + fabs(p->x0 - q->x0) + fabs(p->yx - q->yx) +
                         fabs(p->yy - q->yy) + fabs(p->y0 - q->y0);
    return !(a->keeps & b->keeps & PXF_KEEPS_PLACES) || apart < 1e-6;
}

static pxf_status check_fit(const survey *s, const pxf_plan *labels, pxf_error *error) {
    const pxf_measure_pipelines *pipelines = s->worker->measuring;
    const pxf_shape image = pxf_plan_output_shape(s->intensity);
    const int32_t channels = s->labels.channels - labels->schedule->meaning->mask_channels;
    if (channels > 1)
        return pxf_fail(
            error, PXF_ERROR_PIPELINE, "the labels would have %d channels; pick one with the stage channel%s", channels,
            s->volumes->reader->found.stored_model && strcmp(s->volumes->reader->found.stored_model, "palette") == 0
                ? ", or read the palette's indices with --raw"
                : "");
    const bool same_size =
        image.width == s->labels.width && image.height == s->labels.height && image.batch == s->labels.batch;
    if (pipelines->intensity != &pipelines->geometry && !same_size)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the result of --intensity (%s) does not lie on the labels (%s)",
                        pxf_shape_describe(&image).chars, pxf_shape_describe(&s->labels).chars);
    if (pipelines->intensity == &pipelines->geometry &&
        !(same_size && same_places(&labels->schedule->changes, &s->intensity->schedule->changes)))
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the pipeline moves pixels within an operand, so the input does not lie on the labels; "
                        "give --intensity a pipeline that brings it there");
    return PXF_OK;
}

static pxf_status prepare(survey *s, pxf_error *error) {
    const pxf_device_choice *choice = &s->worker->choice;
    const pxf_plan *labels = choice->chosen->plan;
    const pxf_volume *input = &s->volumes->volume;
    s->labels = pxf_plan_output_shape(labels);
    const pxf_status status = pxf_plan_create_with(choice->fallback.device, s->worker->measuring->intensity,
                                                   &input->shape, input->meaning, &s->intensity, error);
    if (status == PXF_ERROR_PIPELINE && error) {
        /* Its word may be in another text than the caller would show. */
        error->length = 0;
        pxf_error_prefix(error, "for the intensities (see --intensity), ");
    }
    PXF_TRY(status);
    PXF_TRY(check_fit(s, labels, error));
    const pxf_shape image = pxf_plan_output_shape(s->intensity);
    return pxf_measurer_create(choice->fallback.device, &s->labels, pxf_plan_output_meaning(labels), &image,
                               pxf_plan_output_meaning(s->intensity), &s->measurer, error);
}

static pxf_status measure_whole(survey *s, const pxf_image *labels, pxf_error *error) {
    void *stream = s->worker->choice.fallback.stream;
    if (!s->worker->measuring->intensity->stage_count)
        return pxf_measurer_add(s->measurer, labels, &s->sink.input, 0, 0, 0, stream, error);
    const pxf_shape shape = pxf_plan_output_shape(s->intensity);
    pxf_image image;
    pxf_workspace *workspace = NULL;
    pxf_status status = pxf_image_alloc(NULL, &shape, &image, error);
    if (status == PXF_OK)
        status = pxf_workspace_create(s->intensity, &workspace, error);
    if (status == PXF_OK)
        status = pxf_run(workspace, &s->sink.input, &image, stream, error);
    if (status == PXF_OK)
        status = pxf_measurer_add(s->measurer, labels, &image, 0, 0, 0, stream, error);
    pxf_workspace_destroy(workspace);
    pxf_image_free(NULL, &image);
    return status;
}

static pxf_status take_labels(void *context, const pxf_image *labels, pxf_error *error) {
    survey *s = context;
    const pxf_shape image = pxf_plan_output_shape(s->intensity);
    const int64_t bytes = (int64_t)pxf_shape_bytes(&image) + pxf_plan_get(s->intensity, PXF_PLAN_SCRATCH_BYTES);
    const bool fits =
        s->sink.input.data && (!s->worker->measuring->intensity->stage_count || bytes <= s->sink.spare_bytes);
    return pxf_reader_blame(s->volumes->reader,
                            fits ? measure_whole(s, labels, error) : pxf_held_labels_put(&s->held, labels, error),
                            error);
}

static pxf_status measure_bands(survey *s, const pxf_image *image, pxf_error *error) {
    const int64_t height = image->shape.height;
    for (int64_t done = 0; done < height * image->shape.batch;) {
        pxf_image labels = s->band, under = pxf_slice_of(image, done / height);
        labels.shape.height = under.shape.height = pxf_min(labels.shape.height, height - done % height);
        under.offset += done % height * under.stride_y;
        PXF_TRY(pxf_held_labels_take(&s->held, &labels, error));
        PXF_TRY(pxf_measurer_add(s->measurer, &labels, &under, 0, s->rows_done % s->labels.height,
                                 s->rows_done / s->labels.height, s->worker->choice.fallback.stream, error));
        done += labels.shape.height;
        s->rows_done += labels.shape.height;
    }
    return PXF_OK;
}

static pxf_status take_image(void *context, const pxf_image *image, pxf_error *error) {
    return pxf_reader_blame(((survey *)context)->volumes->reader, measure_bands(context, image, error), error);
}

static pxf_status read_again(survey *s, int64_t index, pxf_error *error) {
    pxf_shape band = s->labels;
    band.batch = 1;
    band.height = pxf_min(pxf_divide_up(BAND_BYTES, band.width * pxf_pixel_bytes(&band)), band.height);
    use_pipeline(s->worker, s->worker->measuring->intensity);
    PXF_TRY(pxf_reader_blame(s->volumes->reader, pxf_image_alloc(NULL, &band, &s->band, error), error));
    PXF_TRY(pxf_worker_plan_volume(s->worker, s->volumes, index, false, error));
    s->sink = (pxf_slab_sink){s, take_image, .bytes = (int64_t)pxf_shape_bytes(&band)};
    return pxf_worker_run_volume(s->worker, s->volumes, NULL, &s->sink, error);
}

static pxf_status measure_volume(survey *s, int64_t index, pxf_measured_page *result, pxf_error *error) {
    pxf_worker *worker = s->worker;
    const pxf_reader *reader = s->volumes->reader;
    const pxf_volume *input;
    const pxf_pipeline *pipeline;
    PXF_TRY(pxf_volumes_start(s->volumes, index, &input, error));
    PXF_TRY(pxf_reader_blame(
        reader, pxf_pipeline_of_labels(worker->measuring, &input->shape, input->meaning, &pipeline, error), error));
    use_pipeline(worker, pipeline);
    PXF_TRY(pxf_worker_plan_volume(worker, s->volumes, index, false, error));
    PXF_TRY(pxf_reader_blame(reader, prepare(s, error), error));
    const pxf_changes changes = worker->choice.chosen->plan->schedule->changes;
    s->sink = (pxf_slab_sink){s, take_labels, .wants_input = true};
    PXF_TRY(pxf_worker_run_volume(worker, s->volumes, NULL, &s->sink, error));
    if (s->held.file)
        PXF_TRY(read_again(s, index, error));
    const pxf_pixel_size pixel = pxf_pixel_size_after(reader, s->volumes->volume.meaning, &changes);
    pxf_measurements *table;
    const pxf_status status = pxf_measurer_finish(s->measurer, pixel.unit ? &pixel : NULL, &table, error);
    *result = (pxf_measured_page){NULL, s->volumes->volume.meaning->page, table};
    return pxf_reader_blame(reader, status, error);
}

static pxf_status measure_volumes(pxf_worker *worker, pxf_volumes *volumes, pxf_error *error) {
    pxf_measured_page *pages = calloc((size_t)volumes->count, sizeof *pages);
    if (!pages)
        return pxf_reader_blame(volumes->reader, pxf_fail_memory(error, "the list of pages"), error);
    worker->report.measured_pages = pages;
    for (int64_t i = 0; i < volumes->count; worker->pages_done = ++i) {
        survey s = {.worker = worker, .volumes = volumes};
        const pxf_status status = measure_volume(&s, i, &pages[i], error);
        if (i)
            pages[i - 1].next = &pages[i];
        pxf_measurer_destroy(s.measurer);
        pxf_plan_destroy(s.intensity);
        pxf_held_labels_free(&s.held);
        pxf_image_free(NULL, &s.band);
        PXF_TRY(status);
    }
    return PXF_OK;
}

void pxf_measured_pages_free(const pxf_measured_page *first) {
    for (const pxf_measured_page *page = first; page; page = page->next)
        pxf_measurements_destroy((pxf_measurements *)page->table);
    free((void *)first);
}

pxf_status pxf_errand_measure(pxf_worker *worker, pxf_errand *task, pxf_error *error) {
    pxf_reader *reader = task->reader;
    PXF_TRY(pxf_reader_blame(reader, pxf_source_make_seekable(&reader->source, error), error));
    PXF_TRY(pxf_reader_prepare(reader, worker->measuring->given, false, error));
    const pxf_status status = measure_volumes(worker, task->volumes, error);
    worker->report.values = NULL;
    if (status != PXF_OK) {
        pxf_measured_pages_free(worker->report.measured_pages);
        worker->report.measured_pages = NULL;
    }
    return status;
}
