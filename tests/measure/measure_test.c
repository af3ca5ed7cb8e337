/* A measurer on one device against plain loops, whose samples are such that doubles sum them exactly. */
#include <math.h>
#include <stdio.h>

#include "core/image.h"
#include "support/random.h"
#include "support/unit.h"

static const char *device_name;
static pxf_device *device;
static pxf_error absence;

typedef enum missing {
    NONE,
    NODATA,
    ONE_MASK,
    MASKS
} missing;

typedef struct scene {
    int width, height, depth; /* a depth of 0 is flat */
    pxf_type label_type, type;
    int channels; /* 0 for no image */
    missing missing;
    int objects, run; /* how many labels there may be, and how long they last */
    double label_step;
} scene;

typedef struct picture {
    pxf_image image;
    pxf_meaning meaning;
} picture;

static char *sample_at(const pxf_image *image, int64_t pixel, int64_t channel) {
    return (char *)image->data + pixel * image->stride_x + channel * image->stride_channel;
}

static double value_at(const picture *p, int64_t pixel, int channel) {
    return pxf_sample_get(p->image.shape.type, sample_at(&p->image, pixel, channel));
}

static bool is_valid(const picture *p, int64_t pixel, int channel) {
    const int masks = p->meaning.mask_channels;
    if (masks)
        return value_at(p, pixel, p->image.shape.channels - masks + channel % masks) != 0;
    const double value = value_at(p, pixel, channel);
    return !p->meaning.has_nodata || !(value == p->meaning.nodata || isnan(value));
}

static picture make_picture(const scene *s, pxf_type type, int channels, double nodata) {
    const int masks = s->missing == MASKS ? channels : s->missing == ONE_MASK;
    const pxf_shape shape = {s->width, s->height, s->depth ? s->depth : 1, channels + masks, .type = type};
    return (picture){pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape))),
                     {.depth = s->depth, .has_nodata = s->missing == NODATA, .nodata = nodata, .mask_channels = masks}};
}

static int64_t pixel_count(const picture *p) {
    return p->image.shape.width * p->image.shape.height * p->image.shape.batch;
}

static void draw_masks(const picture *p, rng *random) {
    const pxf_shape *shape = &p->image.shape;
    for (int64_t i = 0; i < pixel_count(p); i++)
        for (int c = shape->channels - p->meaning.mask_channels; c < shape->channels; c++)
            pxf_sample_put(shape->type, sample_at(&p->image, i, c), rng_one_in(random, 5) ? 0 : 255);
}

/* Object k has the label k * label_step, or for a signed type every other one its negative. */
static double label_of(const scene *s, int object) {
    return object * s->label_step * (pxf_type_min(s->label_type) < 0 && object % 2 ? -1 : 1);
}

static picture draw_labels(const scene *s, rng *random) {
    const picture p = make_picture(s, s->label_type, 1, label_of(s, 2));
    double label = 0;
    for (int64_t i = 0; i < pixel_count(&p); i++) {
        if (rng_one_in(random, s->run))
            label = rng_one_in(random, 3) ? 0 : label_of(s, rng_between(random, 1, s->objects));
        const bool continues = i >= s->width && s->run > 1 && !rng_one_in(random, s->run);
        pxf_sample_put(s->label_type, sample_at(&p.image, i, 0), continues ? value_at(&p, i - s->width, 0) : label);
    }
    draw_masks(&p, random);
    return p;
}

/* Floats lie on both sides of a limb's boundary. */
static picture draw_image(const scene *s, rng *random) {
    const bool is_float = pxf_is_float_type(s->type);
    const double least = pxf_type_min(s->type), range = pxf_type_max(s->type) - least;
    const picture p = make_picture(s, s->type, s->channels ? s->channels : 1, is_float ? NAN : least);
    for (int64_t i = 0; i < pixel_count(&p); i++) {
        for (int c = 0; c < s->channels; c++) {
            const double value = is_float ? ldexp(rng_between(random, -1000, 1000), rng_between(random, -24, -8))
                                          : least + range * rng_unit(random);
            pxf_sample_put(s->type, sample_at(&p.image, i, c),
                           s->missing == NODATA && rng_one_in(random, 5) ? p.meaning.nodata : value);
        }
    }
    draw_masks(&p, random);
    return p;
}

static double cell(const pxf_measurements *table, const char *name, int channel, int64_t row) {
    char full[32];
    snprintf(full, sizeof full, channel < 0 ? "%s" : "%s_%d", name, channel);
    const pxf_column *column;
    for (size_t i = 0; (column = pxf_measurements_column_at(table, i)); i++)
        if (strcmp(column->name, full) == 0)
            return column->integers ? (double)column->integers[row] : column->numbers[row];
    STOP("there is no column %s", full);
}

static void expect(const pxf_measurements *table, const char *name, int channel, int64_t row, double expected) {
    const double found = cell(table, name, channel, row);
    if (found != expected && !(isnan(found) && isnan(expected)))
        STOP("%s (%d) of row %d is %.17g, not %.17g", name, channel, (int)row, found, expected);
}

typedef struct tally {
    double count, sum, least, greatest;
} tally;

static void count_in(tally *t, double value) {
    *t = (tally){t->count + 1, t->sum + value, t->count ? fmin(t->least, value) : value,
                 t->count ? fmax(t->greatest, value) : value};
}

typedef struct object {
    tally axes[3], channels[3];
} object;

static void check_row(const scene *s, const pxf_measurements *table, int64_t row, const object *o) {
    static const char *const names[][3] = {{"x", "left", "width"}, {"y", "top", "height"}, {"z", "front", "depth"}};
    expect(table, "area", -1, row, o->axes->count);
    for (int axis = 0; axis < (s->depth ? 3 : 2); axis++) {
        const tally *t = &o->axes[axis];
        expect(table, names[axis][0], -1, row, t->sum / t->count);
        expect(table, names[axis][1], -1, row, t->least);
        expect(table, names[axis][2], -1, row, t->greatest - t->least + 1);
    }
    for (int c = 0; c < s->channels; c++) {
        const tally *t = &o->channels[c];
        const int suffix = s->channels > 1 ? c : -1;
        expect(table, "sum", suffix, row, t->sum);
        expect(table, "mean", suffix, row, t->count ? t->sum / t->count : NAN);
        expect(table, "min", suffix, row, t->count ? t->least : NAN);
        expect(table, "max", suffix, row, t->count ? t->greatest : NAN);
    }
}

static void check_table(const scene *s, const picture *labels, const picture *image, const pxf_measurements *table) {
    object *objects = allocate((size_t)(s->objects + 1) * sizeof *objects);
    int64_t present = 0;
    for (int64_t i = 0; i < pixel_count(labels); i++) {
        if (value_at(labels, i, 0) == 0 || !is_valid(labels, i, 0))
            continue;
        object *o = &objects[(int)fabs(value_at(labels, i, 0) / s->label_step)];
        present += o->axes->count == 0;
        const int64_t place[] = {i % s->width, i / s->width % s->height, i / s->width / s->height};
        for (int axis = 0; axis < 3; axis++)
            count_in(&o->axes[axis], (double)place[axis]);
        for (int c = 0; c < s->channels; c++)
            if (is_valid(image, i, c))
                count_in(&o->channels[c], value_at(image, i, c));
    }
    assert_int_equal(table->rows, present);
    for (int64_t row = 0; row < table->rows; row++) {
        const double label = cell(table, "label", -1, row);
        const int number = (int)fabs(label / s->label_step);
        assert_true(number <= s->objects && label == label_of(s, number));
        assert_true(row == 0 || label > cell(table, "label", -1, row - 1));
        check_row(s, table, row, &objects[number]);
    }
    free(objects);
}

/* The first or the second part along each axis, by the bits of `corner`. */
static pxf_image part_of(pxf_image image, int corner, int64_t origin[3]) {
    int64_t *lengths[] = {&image.shape.width, &image.shape.height, &image.shape.batch};
    const int64_t strides[] = {image.stride_x, image.stride_y, image.stride_batch};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t cut = *lengths[axis] / 3;
        origin[axis] = corner >> axis & 1 ? cut : 0;
        *lengths[axis] = corner >> axis & 1 ? *lengths[axis] - cut : cut;
        image.offset += origin[axis] * strides[axis];
    }
    return image;
}

static pxf_measurer *create_measurer(const picture *labels, const picture *image) {
    if (!device)
        skip_absent(device_name, absence.message);
    pxf_measurer *measurer;
    ASSERT_OK(pxf_measurer_create(device, &labels->image.shape, &labels->meaning, image ? &image->image.shape : NULL,
                                  image ? &image->meaning : NULL, &measurer, &error));
    return measurer;
}

static pxf_measurements *measure_whole(const picture *labels, const picture *image, const pxf_pixel_size *pixel) {
    pxf_measurer *measurer = create_measurer(labels, image);
    pxf_image resident;
    pxf_measurements *table;
    ASSERT_OK(pxf_image_alloc(device, &labels->image.shape, &resident, &error));
    ASSERT_OK(pxf_image_copy(device, &labels->image, &resident, &error));
    ASSERT_OK(pxf_measurer_add(measurer, &resident, image ? &image->image : NULL, 0, 0, 0, NULL, &error));
    ASSERT_OK(pxf_measurer_finish(measurer, pixel, &table, &error));
    pxf_image_free(device, &resident);
    pxf_measurer_destroy(measurer);
    return table;
}

/* From the last part to the first, by two measurers. */
static pxf_measurements *measure_in_parts(const picture *labels, const picture *image) {
    pxf_measurer *measurers[] = {create_measurer(labels, image), create_measurer(labels, image)};
    for (int corner = 7; corner >= 0; corner--) {
        int64_t at[3];
        const pxf_image of_labels = part_of(labels->image, corner, at);
        const pxf_image of_image = part_of((image ? image : labels)->image, corner, at);
        if (pxf_shape_bytes(&of_labels.shape))
            ASSERT_OK(pxf_measurer_add(measurers[corner % 2], &of_labels, image ? &of_image : NULL, at[0], at[1], at[2],
                                       NULL, &error));
    }
    void *bytes;
    size_t size;
    pxf_measurements *table;
    ASSERT_OK(pxf_measurer_save(measurers[1], &bytes, &size, &error));
    assert_int_equal(pxf_measurer_merge(measurers[0], bytes, size - 1, NULL), PXF_ERROR_ARGUMENT);
    ASSERT_OK(pxf_measurer_merge(measurers[0], bytes, size, &error));
    ASSERT_OK(pxf_measurer_finish(measurers[0], NULL, &table, &error));
    free(bytes);
    pxf_measurer_destroy(measurers[0]);
    pxf_measurer_destroy(measurers[1]);
    return table;
}

static void check(scene s) {
    if (!device)
        skip_absent(device_name, absence.message);
    rng random = rng_stream((uint64_t)s.width, (uint64_t)s.height);
    const picture labels = draw_labels(&s, &random), image = draw_image(&s, &random);
    for (int in_parts = 0; in_parts < 2; in_parts++) {
        const picture *given = s.channels ? &image : NULL;
        pxf_measurements *table = in_parts ? measure_in_parts(&labels, given) : measure_whole(&labels, given, NULL);
        check_table(&s, &labels, &image, table);
        pxf_measurements_destroy(table);
    }
    free(labels.image.data);
    free(image.image.data);
}

static void tiny_images(void **state) {
    (void)state;
    check((scene){37, 11, 0, PXF_U32, PXF_U8, 2, MASKS, 3, 4, 1});
    check((scene){37, 9, 0, PXF_U32, PXF_U8, 2, MASKS, 90, 4, 1});
}

static void every_type_and_kind_of_missing_sample(void **state) {
    (void)state;
    const pxf_type labels[] = {PXF_U32, PXF_U16, PXF_U32, PXF_U8, PXF_I16, PXF_I32, PXF_F32, PXF_F64};
    /* OpenCL on a CPU takes seconds to compile for each type. */
    const bool is_slow = device && strcmp(device_name, "cpu") != 0 && !pxf_device_get_info(device)->is_gpu;
    for (pxf_type type = PXF_U8; type <= PXF_F64; type++)
        for (missing kind = NONE; kind <= MASKS && (!is_slow || labels[type] == PXF_U32 || type == PXF_I32); kind++)
            check((scene){141, 131 + (int)kind, 0, labels[type], type, kind % 2 ? 3 : 1, kind, 200, 9, 1});
}

static void odd_shapes_and_volumes(void **state) {
    (void)state;
    check((scene){1, 1, 0, PXF_U32, PXF_U8, 1, NONE, 1, 1, 1});
    check((scene){1, 700, 0, PXF_U32, PXF_U8, 1, NONE, 5, 3, 1});
    check((scene){9001, 3, 0, PXF_U32, PXF_F32, 1, NONE, 5, 5000, 1});
    check((scene){70, 9, 1, PXF_U32, PXF_U8, 1, NONE, 30, 5, 1});
    check((scene){33, 140, 7, PXF_U32, PXF_F32, 2, NODATA, 30, 20, 1});
    check((scene){300, 20, 3, PXF_U32, PXF_U8, 0, NONE, 30, 20, 1});
}

static void few_many_and_scattered_labels(void **state) {
    (void)state;
    check((scene){1100, 600, 0, PXF_U32, PXF_U8, 1, NONE, 3, 2000, 1});
    check((scene){900, 400, 0, PXF_U32, PXF_U8, 1, NONE, 60000, 1, 1});
    check((scene){200, 150, 0, PXF_U32, PXF_U8, 1, NONE, 4095, 1, 0x1p20});
    check((scene){200, 151, 0, PXF_U32, PXF_U8, 1, NONE, 3, 4, 1431655765});
}

/* Each row is an object. */
static void sums_of_floats_are_exact(void **state) {
    (void)state;
    static const struct {
        float samples[4];
        double min, max, sum;
    } rows[] = {{{0x1p127f, 0x1p-149f, -0x1p127f, 0}, -0x1p127, 0x1p127, 0x1p-149},
                {{-0x1.fffffep127f, -0x1.fffffep127f, -0x1.fffffep127f, -0x1.fffffep127f},
                 -0x1.fffffep127,
                 -0x1.fffffep127,
                 -0x1.fffffep129},
                {{0x1p53f, 1, 0, 0}, 0, 0x1p53, 0x1p53},
                {{0x1p53f, 1, 0x1p-140f, 0}, 0, 0x1p53, 0x1p53 + 2},
                {{-0x1p53f, -3, 0x1p-140f, 0}, -0x1p53, 0x1p-140, -0x1p53 - 2},
                {{1, INFINITY, -2, 0}, -2, INFINITY, INFINITY},
                {{1, INFINITY, -INFINITY, 0}, -INFINITY, INFINITY, NAN},
                {{1, NAN, -INFINITY, 0}, NAN, NAN, NAN}};
    uint32_t numbers[COUNT(rows)][4];
    float samples[COUNT(rows)][4];
    for (int i = 0; i < 4 * COUNT(rows); i++) {
        numbers[i / 4][i % 4] = (uint32_t)(1 + i / 4);
        samples[i / 4][i % 4] = rows[i / 4].samples[i % 4];
    }
    const pxf_shape of_labels = pxf_shape_of(4, COUNT(rows), 1, PXF_U32),
                    of_image = pxf_shape_of(4, COUNT(rows), 1, PXF_F32);
    pxf_measurements *table =
        measure_whole(&(picture){.image = pxf_image_wrap(&of_labels, numbers)},
                      &(picture){.image = pxf_image_wrap(&of_image, samples)}, &(pxf_pixel_size){0.5, 3, 0, 1.5, "mm"});
    for (int row = 0; row < COUNT(rows); row++) {
        expect(table, "min", -1, row, rows[row].min);
        expect(table, "max", -1, row, rows[row].max);
        expect(table, "sum", -1, row, rows[row].sum);
        expect(table, "mean", -1, row, rows[row].sum / 4);
    }
    assert_string_equal(table->unit, "mm");
    expect(table, "calibrated_area", -1, 0, 6);
    expect(table, "calibrated_width", -1, 0, 2);
    expect(table, "calibrated_height", -1, 0, 3);
    pxf_measurements_destroy(table);
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    float samples[] = {1, 0.5f, 0, 0};
    const pxf_shape shape = pxf_shape_of(2, 2, 1, PXF_F32), wide = pxf_shape_of(4, 1, 1, PXF_F32);
    const pxf_shape colour = pxf_shape_of(2, 2, 3, PXF_U8), batch = {2, 2, 2, 1, .type = PXF_U8};
    const picture labels = {.image = pxf_image_wrap(&shape, samples)};
    pxf_measurer *measurer = create_measurer(&labels, NULL), *none;
    pxf_measurements *table;
    assert_int_equal(pxf_measurer_create(device, &colour, NULL, NULL, NULL, &none, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_create(device, &batch, NULL, NULL, NULL, &none, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_create(device, &shape, NULL, &wide, NULL, &none, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_create(device, NULL, NULL, NULL, NULL, &none, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_add(measurer, &labels.image, NULL, 1, 0, 0, NULL, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_add(measurer, &labels.image, &labels.image, 0, 0, 0, NULL, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_measurer_add(measurer, NULL, NULL, 0, 0, 0, NULL, NULL), PXF_ERROR_ARGUMENT);
    ASSERT_OK(pxf_measurer_add(measurer, &labels.image, NULL, 0, 0, 0, NULL, &error));
    pxf_error refusal;
    assert_int_equal(pxf_measurer_finish(measurer, NULL, &table, &refusal), PXF_ERROR_ARGUMENT);
    assert_non_null(strstr(refusal.message, "0.5 is no label"));
    pxf_measurer_destroy(measurer);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_images),
        cmocka_unit_test(every_type_and_kind_of_missing_sample),
        cmocka_unit_test(odd_shapes_and_volumes),
        cmocka_unit_test(few_many_and_scattered_labels),
        cmocka_unit_test(sums_of_floats_are_exact),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    device_name = argc > 1 ? argv[1] : "cpu";
    if (argc > 2)
        cmocka_set_test_filter("tiny_*");
    (void)pxf_device_open(device_name, 3, &device, &absence);
    const int failures = cmocka_run_group_tests_name("measure", tests, NULL, NULL);
    pxf_device_close(device);
    return failures;
}
