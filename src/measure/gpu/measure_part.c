/* Measuring on a GPU. One kernel finds the labels that a part has, and a second fills a record for each.
 * Where those are all the records, a third makes the table. */
#include <stdlib.h>

#include "backends/gpu/enqueue.h"
#include "backends/gpu/kernel_store.h"
#include "backends/gpu/transfer.h"
#include "backends/gpu/workspace.h"
#include "core/error.h"
#include "core/memory.h"
#include "measure/gpu/kernels.h"
#include "measure/gpu/kernels/measure_job.h"
#include "measure/measurer.h"

enum {
    /* The index starts with a slot for every so many pixels, and grows while it overflows. */
    PIXELS_PER_SLOT = 512,
    LEAST_SLOT_BITS = 8,
    MORE_SLOT_BITS = 3,
    MOST_SLOT_BITS = 31
};

/* The device memory of one call. */
enum {
    LABELS,
    IMAGE,
    JOB,
    INDEX,
    RECORDS,
    BUFFERS
};

typedef struct run {
    pxf_gpu *gpu;
    void *stream;
    pxf_measure_job job;
    pxf_image labels, image;
    void *memory[BUFFERS];
    void *staging;
} run;

static pxf_status allocate(run *r, int buffer, size_t bytes, pxf_error *error) {
    if (r->memory[buffer])
        r->gpu->driver->deallocate(r->gpu, r->memory[buffer]);
    r->memory[buffer] = NULL;
    return r->gpu->driver->allocate(r->gpu, bytes, NULL, &r->memory[buffer], error);
}

static pxf_status make_resident(run *r, int buffer, const pxf_image *given, const char *role, pxf_image *image,
                                pxf_error *error) {
    *image = *given;
    if (given->memory != PXF_MEMORY_HOST)
        return pxf_gpu_check_resident(r->gpu, given, role, error);
    PXF_TRY(allocate(r, buffer, pxf_shape_bytes(&given->shape), error));
    *image = pxf_image_wrap(&given->shape, r->memory[buffer]);
    image->memory = r->gpu->device.record.info.memory;
    return pxf_gpu_transfer(r->gpu, given, image, &r->staging, r->stream, error);
}

static pxf_status launch(const run *r, pxf_measure_kernel kernel, int work, int64_t blocks,
                         const pxf_kernel_arguments *arguments, pxf_error *error) {
    if (blocks > INT32_MAX)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the labels are too large for one launch; add them in parts");
    pxf_ready_launch ready = {
        .launch = &(pxf_launch){.threads = PXF_MEASURE_THREADS},
        .blocks = (uint32_t)blocks,
        .buffers = {r->labels.data, r->image.data, r->memory[INDEX], r->memory[work], r->memory[JOB]},
        .arguments = *arguments};
    pxf_text source;
    pxf_status status = pxf_measure_source(&r->gpu->traits, &r->job.how, kernel, &source, error);
    if (status == PXF_OK)
        status = pxf_gpu_get_kernel(r->gpu, source.chars, &ready.kernel, error);
    pxf_text_free(&source);
    PXF_TRY(status);
    return r->gpu->driver->launch(r->gpu, &ready, r->stream, error);
}

/* Runs a kernel over the part, into the first bytes of a work buffer, which it clears. */
static pxf_status walk(run *r, pxf_measure_kernel kernel, int work, int64_t bytes, pxf_error *error) {
    PXF_TRY(r->gpu->driver->upload(r->gpu, &r->job, r->memory[JOB], 0, sizeof r->job, r->stream, error));
    const int64_t words = bytes / 4;
    PXF_TRY(launch(r, PXF_MEASURE_CLEAR, work, pxf_divide_up(words, (int64_t)PXF_CLEARED_WORDS * PXF_MEASURE_THREADS),
                   &(pxf_kernel_arguments){.width = words}, error));
    const pxf_shape *shape = &r->labels.shape;
    const pxf_kernel_arguments a = {.source = pxf_kernel_view_of(&r->labels),
                                    .side = pxf_kernel_view_of(&r->image),
                                    .width = shape->width,
                                    .height = (int)shape->height,
                                    .channels =
                                        kernel == PXF_MEASURE_GATHER ? (int)pxf_max(r->job.how.image.channels, 1) : 1,
                                    .blocks_across = (unsigned)pxf_divide_up(shape->width, PXF_MEASURE_THREADS),
                                    .blocks_down = (unsigned)pxf_divide_up(shape->height, PXF_MEASURED_ROWS)};
    return launch(r, kernel, work, (int64_t)a.blocks_across * a.blocks_down * a.channels * shape->batch, &a, error);
}

static pxf_status index_labels(run *r, pxf_label_census *census, pxf_error *error) {
    const pxf_shape *shape = &r->labels.shape;
    int bits = LEAST_SLOT_BITS;
    while (bits < MOST_SLOT_BITS && (int64_t)PIXELS_PER_SLOT << bits < shape->width * shape->height * shape->batch)
        bits++;
    for (; bits <= MOST_SLOT_BITS; bits += MORE_SLOT_BITS) {
        const size_t bytes = sizeof *census + (sizeof(pxf_label_slot) << bits);
        r->job.slot_bits = bits;
        PXF_TRY(allocate(r, INDEX, bytes, error));
        PXF_TRY(walk(r, PXF_MEASURE_INDEX, INDEX, (int64_t)bytes, error));
        PXF_TRY(r->gpu->driver->download(r->gpu, census, r->memory[INDEX], 0, sizeof *census, r->stream, error));
        if (!census->overflows)
            return PXF_OK;
    }
    return pxf_fail_memory(error, "the objects' measurements");
}

static pxf_status measure(run *r, const pxf_measured_part *part, pxf_resident_records *found, pxf_error *error) {
    const pxf_measuring *how = &r->job.how;
    const bool has_doubles = r->gpu->traits.doubles && r->gpu->traits.exact_floats;
    if ((how->labels.size == 8 || how->image.size == 8) && !has_doubles)
        return pxf_fail(error, PXF_ERROR_DEVICE, "%s lacks the IEEE 754 arithmetic to read f64; use the CPU",
                        r->gpu->device.record.name);
    PXF_TRY(make_resident(r, LABELS, &part->labels, "the labels", &r->labels, error));
    r->image = r->labels;
    if (how->image.channels)
        PXF_TRY(make_resident(r, IMAGE, &part->image, "the image", &r->image, error));
    pxf_label_census census = {0};
    PXF_TRY(allocate(r, JOB, sizeof r->job + sizeof(pxf_table_layout), error));
    PXF_TRY(index_labels(r, &census, error));
    if (!census.count)
        return PXF_OK;
    if (census.greatest == census.count && how->labels.kind != PXF_FLOATING)
        r->job.slot_bits = 0;
    const bool is_in_order = !r->job.slot_bits && has_doubles;
    const size_t columns = is_in_order ? (size_t)(PXF_OTHER_COLUMNS + PXF_STATISTICS * how->image.channels) : 0;
    PXF_TRY(allocate(r, RECORDS, census.count * ((size_t)how->record_bytes + columns * sizeof(pxf_cell)), error));
    PXF_TRY(walk(r, PXF_MEASURE_GATHER, RECORDS, (int64_t)census.count * how->record_bytes, error));
    PXF_TRY(r->gpu->driver->synchronize(r->gpu, r->stream, error));
    *found = (pxf_resident_records){r->memory[RECORDS], r->memory[JOB], census.count, is_in_order};
    r->memory[RECORDS] = r->memory[JOB] = NULL;
    return PXF_OK;
}

pxf_status pxf_gpu_measure(pxf_measurer *measurer, const pxf_measured_part *part, void *stream, pxf_error *error) {
    run r = {.gpu = (pxf_gpu *)measurer->device, .stream = stream, .job.how = measurer->how};
    for (int axis = 0; axis < 3; axis++)
        r.job.origin[axis] = (unsigned)part->origin[axis];
    const pxf_status status = measure(&r, part, &measurer->resident, error);
    /* What was enqueued before a failure still uses the memory. */
    if (status != PXF_OK)
        (void)r.gpu->driver->synchronize(r.gpu, stream, NULL);
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        if (r.memory[buffer])
            r.gpu->driver->deallocate(r.gpu, r.memory[buffer]);
    free(r.staging);
    return status;
}

void pxf_gpu_free_records(pxf_measurer *measurer) {
    if (!measurer->resident.count)
        return;
    pxf_gpu *gpu = (pxf_gpu *)measurer->device;
    gpu->driver->deallocate(gpu, measurer->resident.memory);
    gpu->driver->deallocate(gpu, measurer->resident.job);
    measurer->resident = (pxf_resident_records){0};
}

pxf_status pxf_gpu_fetch_records(pxf_measurer *measurer, pxf_error *error) {
    if (!measurer->resident.count)
        return PXF_OK;
    pxf_gpu *gpu = (pxf_gpu *)measurer->device;
    pxf_records *last = &measurer->lists[measurer->list_count - 1];
    const size_t bytes = (size_t)(measurer->resident.count * measurer->how.record_bytes);
    pxf_records_free(last);
    PXF_TRY(pxf_alloc_pixels(bytes, "the objects' measurements", (void **)&last->items, error));
    PXF_TRY(gpu->driver->download(gpu, last->items, measurer->resident.memory, 0, bytes, NULL, error));
    last->count = measurer->resident.count;
    pxf_gpu_free_records(measurer);
    return PXF_OK;
}

pxf_status pxf_gpu_fill_table(const pxf_measurer *measurer, const pxf_table_layout *layout, size_t columns,
                              pxf_cell *cells, pxf_error *error) {
    void *records = measurer->resident.memory;
    const run r = {.gpu = (pxf_gpu *)measurer->device,
                   .job.how = measurer->how,
                   .labels.data = records,
                   .image.data = records,
                   .memory = {[JOB] = measurer->resident.job, [INDEX] = records, [RECORDS] = records}};
    PXF_TRY(r.gpu->driver->upload(r.gpu, layout, r.memory[JOB], sizeof r.job, sizeof *layout, NULL, error));
    PXF_TRY(launch(&r, PXF_MEASURE_TABLE, RECORDS, pxf_divide_up(layout->rows, PXF_MEASURE_THREADS),
                   &(pxf_kernel_arguments){0}, error));
    return r.gpu->driver->download(r.gpu, cells, records, layout->rows * measurer->how.record_bytes,
                                   (size_t)layout->rows * columns * sizeof *cells, NULL, error);
}
