#include "batch/trial.h"

#include <stdio.h>
#include <unistd.h>

#include "run/batch/entry.h"

static const char *const names[TRIAL_NUMBERS] = {"x", "y", "w", "h", "on", "n"};

static bool uses(const trial *t, const char *name) {
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(t->pipeline, i)); i++)
        if (strcmp(parameter->name, name) == 0)
            return true;
    return false;
}

static pxf_image random_image(rng *random, const pxf_shape *shape) {
    const pxf_image image = pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
    for (size_t i = 0; i < pxf_shape_bytes(shape); i++)
        ((uint8_t *)image.data)[i] = (uint8_t)(i / 7 + (size_t)rng_between(random, 0, 60));
    return image;
}

/* The samples become those that the file gives. */
static void encode(trial_item *item) {
    pxf_file_options *options;
    pxf_reader *reader;
    ASSERT_OK(pxf_file_options_create(&options, &error));
    ASSERT_OK(pxf_file_options_set_format(options, item->kind & (JPEG_BYTES | JPEG_PATHS) ? "jpeg" : "png", &error));
    ASSERT_OK(pxf_file_encode(&item->samples, NULL, NULL, options, &item->bytes, &item->size, &error));
    pxf_file_options_destroy(options);
    ASSERT_OK(pxf_reader_open_memory(item->bytes, item->size, NULL, &reader, &error));
    ASSERT_OK(pxf_reader_read(reader, &item->samples, &error));
    pxf_reader_close(reader);
    if (item->kind & (JPEG_BYTES | PNG_BYTES))
        return;
    (void)snprintf(item->path, sizeof item->path, "%s/pixfuse-batch-XXXXXX", P_tmpdir);
    const int file = mkstemp(item->path);
    assert_true(file >= 0);
    assert_int_equal(write(file, item->bytes, item->size), item->size);
    close(file);
}

static void draw_item(trial *t, int index, rng *random) {
    trial_item *item = &t->items[index];
    while (!(item->kind & t->setting.kinds))
        item->kind = 1 << rng_between(random, 0, 5);
    const int width = rng_between(random, 30, t->setting.longest), height = rng_between(random, 30, t->setting.longest);
    const int either = rng_one_in(random, 4) ? 1 : 3;
    const pxf_shape shape = pxf_shape_of(width, height, t->setting.channels ? t->setting.channels : either, PXF_U8);
    item->samples = random_image(random, &shape);
    item->other = random_image(random, &shape);
    if (!(item->kind & IMAGES))
        encode(item);
    const int w = rng_between(random, 25, width - 1), h = rng_between(random, 25, height - 1);
    t->numbers[0][index] = rng_between(random, 0, width - w);
    t->numbers[1][index] = rng_between(random, 0, height - h);
    t->numbers[2][index] = w;
    t->numbers[3][index] = h;
    t->numbers[4][index] = index % 2;
    t->numbers[5][index] = rng_between(random, 1, 3);
}

static pxf_image planar(const pxf_shape *shape, const pxf_image *memory, int64_t at) {
    const int64_t size = (int64_t)pxf_type_size(shape->type), plane = size * shape->width * shape->height;
    return (pxf_image){*shape, memory->memory, memory->data, at, size, size * shape->width, plane, 0};
}

static void run_alone(trial *t, int index, pxf_device *device) {
    trial_item *item = &t->items[index];
    pxf_program *program;
    const pxf_plan *plan;
    ASSERT_OK(pxf_program_create(device, t->pipeline, &program, &error));
    for (int i = 0; i < TRIAL_NUMBERS; i++)
        if (uses(t, names[i]))
            ASSERT_OK(pxf_program_set_number(program, names[i], t->numbers[i][index], &error));
    if (uses(t, "other"))
        ASSERT_OK(pxf_program_set_image(program, "other", &item->other, &error));
    ASSERT_OK(pxf_program_bind(program, &item->samples.shape, NULL, &plan, &error));
    const pxf_shape shape = pxf_plan_output_shape(plan);
    item->expected = planar(&shape, &(pxf_image){.data = allocate(pxf_shape_bytes(&shape))}, 0);
    ASSERT_OK(pxf_program_run(program, &item->samples, &item->expected, NULL, &error));
    pxf_program_destroy(program);
}

static pxf_image device_input(const trial *t, const trial_item *item) {
    pxf_image image = pxf_image_wrap(&item->samples.shape, t->inputs.data);
    image.memory = t->inputs.memory;
    image.offset = item->input_at;
    return image;
}

trial *trial_create(pxf_device *device, const trial_setting *setting) {
    trial *t = allocate(sizeof *t);
    t->setting = *setting;
    t->device = device;
    rng random = {setting->seed};
    pxf_device *cpu;
    ASSERT_OK(pxf_device_open("cpu", 1, &cpu, &error));
    const pxf_shape square = pxf_shape_of(16, 16, 1, PXF_U8);
    const pxf_image mask = random_image(&(rng){0}, &square);
    ASSERT_OK(pxf_pipeline_parse_with(setting->pipeline, NULL, (const char *[]){"mask"}, &mask,
                                      strstr(setting->pipeline, "mask") != NULL, &t->pipeline, &error));
    free(mask.data);
    pxf_shape inputs = pxf_shape_of(0, 1, 1, PXF_U8), results = inputs;
    for (int i = 0; i < setting->count; i++) {
        draw_item(t, i, &random);
        /* Only frequency stages differ between devices. */
        run_alone(t, i, strstr(setting->pipeline, "lowpass") ? device : cpu);
        t->items[i].input_at = inputs.width;
        t->items[i].output_at = results.width;
        inputs.width += (int64_t)pxf_shape_bytes(&t->items[i].samples.shape);
        results.width += (int64_t)pxf_shape_bytes(&t->items[i].expected.shape);
    }
    pxf_device_close(cpu);
    ASSERT_OK(pxf_image_alloc(device, &inputs, &t->inputs, &error));
    ASSERT_OK(pxf_image_alloc(device, &results, &t->results, &error));
    ASSERT_OK(pxf_image_alloc(NULL, &results, &t->host_results, &error));
    for (int i = 0; i < setting->count; i++) {
        const pxf_image resident = device_input(t, &t->items[i]);
        ASSERT_OK(pxf_image_copy(device, &t->items[i].samples, &resident, &error));
    }
    return t;
}

void trial_destroy(trial *t) {
    for (trial_item *item = t->items; item < t->items + t->setting.count; item++) {
        free(item->samples.data);
        free(item->other.data);
        free(item->expected.data);
        free(item->bytes);
        if (item->path[0])
            unlink(item->path);
    }
    pxf_image_free(t->device, &t->inputs);
    pxf_image_free(t->device, &t->results);
    pxf_image_free(NULL, &t->host_results);
    pxf_pipeline_destroy(t->pipeline);
    free(t);
}

pxf_batch *trial_batch(const trial *t, int least_group) {
    pxf_batch *batch;
    ASSERT_OK(pxf_batch_create(t->device, t->pipeline, 0, &batch, &error));
    if (batch->waves) {
        batch->waves->decodes_jpegs = true;
        batch->waves->least_group_entries = least_group;
        batch->waves->least_narrowed_pixels = 8000;
    }
    return batch;
}

static pxf_status set_item(const trial *t, pxf_batch *batch, size_t index, pxf_error *error) {
    const trial_item *item = &t->items[index];
    const pxf_image image = item->kind == DEVICE_IMAGES ? device_input(t, item) : item->samples;
    if (item->kind & IMAGES)
        return pxf_batch_set_image(batch, index, &image, NULL, error);
    return item->path[0] ? pxf_batch_set_path(batch, index, item->path, error)
                         : pxf_batch_set_bytes(batch, index, item->bytes, item->size, error);
}

pxf_status trial_fill(trial *t, pxf_batch *batch, bool outputs_on_host, pxf_error *error) {
    const size_t count = (size_t)t->setting.count;
    pxf_image others[MOST_ITEMS];
    memset(t->host_results.data, 0xA5, pxf_shape_bytes(&t->host_results.shape));
    pxf_status status = pxf_image_copy(t->device, &t->host_results, &t->results, error);
    if (status == PXF_OK)
        status = pxf_batch_start(batch, count, NULL, error);
    for (size_t i = 0; status == PXF_OK && i < count; i++) {
        const trial_item *item = &t->items[i];
        others[i] = item->other;
        t->outputs[i] =
            planar(&item->expected.shape, outputs_on_host ? &t->host_results : &t->results, item->output_at);
        status = set_item(t, batch, i, error);
    }
    for (int i = 0; status == PXF_OK && i < TRIAL_NUMBERS; i++)
        if (uses(t, names[i]))
            status = pxf_batch_set_numbers(batch, names[i], t->numbers[i], count, error);
    return status == PXF_OK && uses(t, "other") ? pxf_batch_set_operands(batch, "other", others, count, error) : status;
}

int trial_check(trial *t, const pxf_batch *batch) {
    if (t->outputs[0].data != t->host_results.data)
        ASSERT_OK(pxf_image_copy(t->device, &t->results, &t->host_results, &error));
    for (int i = 0; i < t->setting.count; i++) {
        const trial_item *item = &t->items[i];
        if (!pxf_batch_item_error(batch, (size_t)i) &&
            memcmp((char *)t->host_results.data + item->output_at, item->expected.data,
                   pxf_shape_bytes(&item->expected.shape)) != 0)
            STOP("'%s': item %d, of kind %d, differs from a run on it alone", t->setting.pipeline, i, item->kind);
    }
    return (int)pxf_batch_failures(batch);
}

void trial_run(trial *t, pxf_batch *batch, bool outputs_on_host) {
    ASSERT_OK(trial_fill(t, batch, outputs_on_host, &error));
    ASSERT_OK(pxf_batch_run(batch, t->outputs, NULL, &error));
    for (int i = 0; i < t->setting.count; i++)
        if (pxf_batch_item_error(batch, (size_t)i))
            STOP("'%s': item %d: %s", t->setting.pipeline, i, pxf_batch_item_error(batch, (size_t)i)->message);
    trial_check(t, batch);
}
