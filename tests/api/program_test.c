/* A program that is bound again and again gives the bytes of a fresh plan of the text with its numbers written out. */
#include "job.h"
#include "support/random.h"
#include "support/text.h"

enum {
    PARAMETERS = 4
};

/* In `text`, $a and $b are whole numbers from 1 to 8, $odd is 1, 3 or 5, and what is between < and > has when=$on. $i
 * and $j are images. */
typedef struct scenario {
    const char *device, *text;
    int rounds;
    bool varies_pixels;
} scenario;

static const char *const names[PARAMETERS] = {"a", "b", "odd", "on"};

static char *with_parameters(const char *marked) {
    text result = {0};
    for (const char *at = marked; *at; at++)
        text_append(&result, *at == '>' ? " when=$on" : "%.*s", *at != '<', at);
    return result.chars;
}

static char *written_out(const char *marked, const int values[PARAMETERS]) {
    text result = {0};
    for (const char *at = marked; *at; at++) {
        const bool braced = at[0] == '$' && at[1] == '{';
        const char *name = at + 1 + braced;
        if (*at == '<' && !values[3]) {
            text_append(&result, "gamma 1");
            at = strchr(at, '>');
        } else if (*at == '$' && *name != 'i' && *name != 'j') {
            const int index = *name == 'a' ? 0 : *name == 'b' ? 1 : 2;
            text_append(&result, "%d", values[index]);
            at = name + strlen(names[index]) - !braced;
        } else if (!strchr("<>$", *at)) {
            text_append(&result, "%c", *at);
        }
    }
    return result.chars;
}

static pxf_image random_image(rng *random, const pxf_shape *shape, bool is_planar) {
    pxf_image image = pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
    const int64_t size = (int64_t)pxf_type_size(shape->type);
    for (size_t i = 0; i < pxf_shape_bytes(shape); i++)
        ((uint8_t *)image.data)[i] = (uint8_t)rng_next(random);
    if (is_planar) {
        image.stride_x = size;
        image.stride_y = size * shape->width;
        image.stride_channel = image.stride_y * shape->height;
    }
    return image;
}

static void run_fresh_plan(const char *source, const pxf_image *input, const pxf_image operands[2],
                           const pxf_image *output, const pxf_plan *bound) {
    pxf_device *cpu;
    pxf_pipeline *pipeline;
    pxf_plan *plan;
    pxf_workspace *workspace;
    ASSERT_OK(pxf_device_open("cpu", 1, &cpu, &error));
    ASSERT_OK(pxf_pipeline_parse_with(source, NULL, (const char *[]){"i", "j"}, operands, 2, &pipeline, &error));
    ASSERT_OK(pxf_plan_create(cpu, pipeline, &input->shape, &plan, &error));
    assert_int_equal(pxf_plan_get(bound, PXF_PLAN_HALO_LEFT), pxf_plan_get(plan, PXF_PLAN_HALO_LEFT));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_OK(pxf_run(workspace, input, output, NULL, &error));
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(cpu);
}

static pxf_shape random_shape(rng *random, bool varies_pixels) {
    pxf_shape shape = pxf_shape_of(rng_between(random, 17, 90), rng_between(random, 17, 90), 3, PXF_U8);
    shape.batch = rng_one_in(random, 3) ? 2 : 1;
    if (varies_pixels) {
        shape.type = rng_one_in(random, 2) ? PXF_U8 : PXF_U16;
        shape.channels = rng_between(random, 0, 2) ? 3 : 1;
    }
    return shape;
}

static void run_round(const scenario *s, const pxf_pipeline *pipeline, pxf_program *program, rng *random) {
    const int values[PARAMETERS] = {rng_between(random, 1, 8), rng_between(random, 1, 8),
                                    2 * rng_between(random, 0, 2) + 1, rng_between(random, 0, 1)};
    pxf_shape shape = random_shape(random, s->varies_pixels);
    const bool is_planar = s->varies_pixels && rng_one_in(random, 3);
    const pxf_image input = random_image(random, &shape, is_planar);
    shape.batch = 1;
    const pxf_image operands[] = {random_image(random, &shape, is_planar), random_image(random, &shape, is_planar)};
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++) {
        if (parameter->is_image)
            ASSERT_OK(pxf_program_set_image(program, parameter->name, &operands[parameter->name[0] == 'j'], &error));
        for (int k = 0; k < PARAMETERS; k++)
            if (strcmp(parameter->name, names[k]) == 0)
                ASSERT_OK(pxf_program_set_number(program, names[k], values[k], &error));
    }
    const pxf_plan *plan;
    ASSERT_OK(pxf_program_bind(program, &input.shape, NULL, &plan, &error));
    shape = pxf_plan_output_shape(plan);
    const pxf_image actual = random_image(random, &shape, is_planar),
                    expected = random_image(random, &shape, is_planar);
    char *source = written_out(s->text, values);
    run_fresh_plan(source, &input, operands, &expected, plan);
    for (int run = rng_between(random, 1, 3); run > 0; run--) {
        ASSERT_OK(pxf_program_run(program, &input, &actual, NULL, &error));
        if (memcmp(actual.data, expected.data, pxf_shape_bytes(&shape)) != 0)
            STOP("the program differs from '%s': %s", source, pxf_plan_describe_pass(plan, 0));
        memset(actual.data, 0, pxf_shape_bytes(&shape));
    }
    free(source);
    void *const images[] = {input.data, operands[0].data, operands[1].data, actual.data, expected.data};
    for (int i = 0; i < COUNT(images); i++)
        free(images[i]);
}

static void binding_gives_a_fresh_plans_bytes(void **state) {
    const scenario *s = *state;
    pxf_device *device = open_or_skip(s->device);
    char *source = with_parameters(s->text);
    pxf_pipeline *pipeline;
    pxf_program *program;
    ASSERT_OK(pxf_pipeline_parse(source, &pipeline, &error));
    ASSERT_OK(pxf_program_create(device, pipeline, &program, &error));
    rng random = rng_stream(1, strlen(source));
    for (int round = 0; round < s->rounds; round++)
        run_round(s, pipeline, program, &random);
    pxf_program_destroy(program);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    free(source);
}

typedef struct fixture {
    pxf_device *device;
    pxf_pipeline *pipeline;
    pxf_program *program;
} fixture;

static fixture open_fixture(const char *device, const char *source) {
    fixture f = {open_or_skip(device), NULL, NULL};
    ASSERT_OK(pxf_pipeline_parse(source, &f.pipeline, &error));
    ASSERT_OK(pxf_program_create(f.device, f.pipeline, &f.program, &error));
    return f;
}

static void close_fixture(const fixture *f) {
    pxf_program_destroy(f->program);
    pxf_pipeline_destroy(f->pipeline);
    pxf_device_close(f->device);
}

static void operands_are_read_by_each_run_from_where_they_lie(void **state) {
    const fixture f = open_fixture(*state, "sub (load $dark) | add (load $bias)");
    uint8_t samples[] = {50, 60, 70, 80}, dark[] = {1, 2, 3, 4}, bias[] = {100, 110}, result[4];
    const pxf_shape one = pxf_shape_of(2, 1, 1, PXF_U8), two = {2, 1, 2, 1, .type = PXF_U8};
    const pxf_image input = pxf_image_wrap(&two, samples), output = pxf_image_wrap(&two, result);
    const pxf_image host_dark = pxf_image_wrap(&two, dark), host_bias = pxf_image_wrap(&one, bias);
    pxf_image resident;
    ASSERT_OK(pxf_image_alloc(f.device, &two, &resident, &error));
    ASSERT_OK(pxf_image_copy(f.device, &host_dark, &resident, &error));
    ASSERT_OK(pxf_program_set_image(f.program, "dark", &resident, &error));
    ASSERT_OK(pxf_program_set_image(f.program, "bias", &host_bias, &error));
    ASSERT_OK(pxf_program_bind(f.program, &two, NULL, NULL, &error));
    ASSERT_OK(pxf_program_run(f.program, &input, &output, NULL, &error));
    assert_memory_equal(result, ((uint8_t[]){149, 168, 167, 186}), sizeof result);

    bias[0] = 0;
    ASSERT_OK(pxf_program_set_image(f.program, "dark", &input, &error));
    ASSERT_OK(pxf_program_run(f.program, &input, &output, NULL, &error));
    assert_memory_equal(result, ((uint8_t[]){0, 110, 0, 110}), sizeof result);
    pxf_image_free(f.device, &resident);
    close_fixture(&f);
}

static void values_follow_the_binding(void **state) {
    (void)state;
    const fixture f = open_fixture("cpu", "add $n | otsu");
    uint8_t samples[] = {10, 10, 90, 90, 30, 30, 200, 200}, result[8];
    for (int64_t batch = 1; batch <= 2; batch++) {
        const pxf_shape shape = {4, 1, batch, 1, .type = PXF_U8};
        const pxf_image input = pxf_image_wrap(&shape, samples), output = pxf_image_wrap(&shape, result);
        const pxf_reported_value *value;
        ASSERT_OK(pxf_program_set_number(f.program, "n", 5, &error));
        ASSERT_OK(pxf_program_bind(f.program, &shape, NULL, NULL, &error));
        ASSERT_OK(pxf_program_run(f.program, &input, &output, NULL, &error));
        ASSERT_OK(pxf_workspace_get_values(pxf_program_workspace(f.program), &value, &error));
        assert_int_equal(value->images, batch);
        assert_memory_equal(value->numbers, ((double[]){15, 35}), (size_t)batch * sizeof(double));
    }
    close_fixture(&f);
}

static void another_palette_gives_other_colours(void **state) {
    (void)state;
    const fixture f = open_fixture("cpu", "rgb");
    uint8_t index = 0, colour[3];
    uint16_t palette[] = {0, 0, 0, 65535};
    const pxf_shape shape = pxf_shape_of(1, 1, 1, PXF_U8), rgb = pxf_shape_of(1, 1, 3, PXF_U8);
    const pxf_image input = pxf_image_wrap(&shape, &index), output = pxf_image_wrap(&rgb, colour);
    for (uint8_t red = 1; red < 4; red++) {
        palette[0] = (uint16_t)(257 * red);
        ASSERT_OK(
            pxf_program_bind(f.program, &shape, &(pxf_meaning){.palette = palette, .palette_size = 1}, NULL, &error));
        ASSERT_OK(pxf_program_run(f.program, &input, &output, NULL, &error));
        assert_memory_equal(colour, ((uint8_t[]){red, 0, 0}), sizeof colour);
    }
    close_fixture(&f);
}

static void mistakes_are_named_and_leave_the_program_usable(void **state) {
    (void)state;
    const fixture f = open_fixture("cpu", "crop $x 0 2 1 | rotate 90 when=$turn | add (load $other)");
    uint8_t samples[] = {1, 2, 3, 4, 5, 6}, result[2];
    const pxf_shape shape = pxf_shape_of(3, 1, 1, PXF_U8), cropped = pxf_shape_of(2, 1, 1, PXF_U8);
    const pxf_image input = pxf_image_wrap(&shape, samples), output = pxf_image_wrap(&cropped, result);
    ASSERT_FAILS(pxf_program_set_number(f.program, "y", 1, &error), PXF_ERROR_ARGUMENT, "it has x, turn, other");
    ASSERT_FAILS(pxf_program_set_number(f.program, "other", 1, &error), PXF_ERROR_ARGUMENT, "takes an image");
    ASSERT_FAILS(pxf_program_set_image(f.program, "x", &input, &error), PXF_ERROR_ARGUMENT, "takes a number");
    ASSERT_FAILS(pxf_program_set_number(f.program, "x", strtod("nan", NULL), &error), PXF_ERROR_ARGUMENT, "finite");
    ASSERT_FAILS(pxf_program_bind(f.program, &shape, NULL, NULL, &error), PXF_ERROR_PIPELINE, "crop: $x has no value");
    ASSERT_OK(pxf_program_set_number(f.program, "x", 0.5, &error));
    ASSERT_FAILS(pxf_program_bind(f.program, &shape, NULL, NULL, &error), PXF_ERROR_PIPELINE, "$x: x must be a whole");
    ASSERT_OK(pxf_program_set_number(f.program, "x", 1, &error));
    ASSERT_OK(pxf_program_set_number(f.program, "turn", 0, &error));
    ASSERT_FAILS(pxf_program_bind(f.program, &shape, NULL, NULL, &error), PXF_ERROR_PIPELINE, "keeps shape and type");
    ASSERT_FAILS(pxf_program_run(f.program, &input, &output, NULL, &error), PXF_ERROR_ARGUMENT, "pxf_program_bind");
    assert_null(pxf_program_workspace(f.program));
    close_fixture(&f);

    const fixture g = open_fixture("cpu", "crop $x 0 2 1 | add (load $other)");
    pxf_image other = output;
    ASSERT_OK(pxf_program_set_number(g.program, "x", 1, &error));
    ASSERT_FAILS(pxf_program_bind(g.program, &shape, NULL, NULL, &error), PXF_ERROR_PIPELINE, "$other has no image");
    ASSERT_OK(pxf_program_set_image(g.program, "other", &other, &error));
    ASSERT_OK(pxf_program_bind(g.program, &shape, NULL, NULL, &error));
    ASSERT_FAILS(pxf_program_run(g.program, &input, &output, NULL, &error), PXF_ERROR_ARGUMENT, "$other: ");
    other = pxf_image_wrap(&(pxf_shape){2, 1, 3, 1, .type = PXF_U8}, samples);
    ASSERT_OK(pxf_program_set_image(g.program, "other", &other, &error));
    ASSERT_FAILS(pxf_program_run(g.program, &input, &output, NULL, &error), PXF_ERROR_ARGUMENT, "pxf_program_bind");
    ASSERT_FAILS(pxf_program_bind(g.program, &shape, NULL, NULL, &error), PXF_ERROR_PIPELINE, "is a batch of 3");
    other.shape.batch = 1;
    ASSERT_OK(pxf_program_set_image(g.program, "other", &other, &error));
    ASSERT_OK(pxf_program_bind(g.program, &shape, NULL, NULL, &error));
    ASSERT_OK(pxf_program_run(g.program, &input, &output, NULL, &error));
    assert_memory_equal(result, ((uint8_t[]){3, 5}), sizeof result);
    ASSERT_OK(pxf_program_set_number(g.program, "x", 0, &error));
    ASSERT_FAILS(pxf_program_run(g.program, &input, &output, NULL, &error), PXF_ERROR_ARGUMENT, "pxf_program_bind");
    close_fixture(&g);
}

#define TRAINING "rgb | crop $a $b 9 8 | resize ${b}x12 filter=linear | <flip x> | normalize [0.4 0.5 $a] $b"
#define COLOURS "rgb | contrast $a | <saturation $b> | mul [1 $odd 0.5] | resize ${b}%x50%"
#define OPERANDS "sub (load $i) offset=$a | <absdiff (load $j | gaussian 1) (flip y)> | otsu"
#define BINDS(on, rounds, varies_pixels, marked)                                          \
    {                                                                                     \
        on ": " marked, binding_gives_a_fresh_plans_bytes, .initial_state = &(scenario) { \
            on, marked, rounds, varies_pixels                                             \
        }                                                                                 \
    }
#define ON(device, test) \
    { #test " on " device, test, .initial_state = (device) }

int main(void) {
    const struct CMUnitTest tests[] = {
        BINDS("cpu", 60, true, TRAINING),
        BINDS("cpu", 60, true, OPERANDS),
        BINDS("cpu", 40, true, "gray | gamma 0.4 | gaussian 2 | threshold 50%"),
        BINDS("cpu", 40, true, "gamma $a | <median $odd> | levels ${b}% 90% | gaussian ${a}x$b"),
        BINDS("cpu", 40, true, "open $odd iterations=$a | <correlate [1 $a; $b 0] divide=9> | box ${odd}x3"),
        BINDS("cpu", 40, true, "pad ${a}x$b border=constant fill=$odd | fit 60 | cover 60 | <invert> | mul 2"),
        BINDS("cpu", 40, true, "fftshift | add (load $i) | <fftshift> | stack (gray) $a (gray | invert)"),
        BINDS("cpu", 40, true, "add (load $i) | max (load $j) | <box 3>"),
        BINDS("cpu", 40, true, COLOURS),
        BINDS("opencl", 3, false, COLOURS),
        BINDS("cuda", 20, false, COLOURS),
        BINDS("opencl", 6, false, TRAINING),
        BINDS("opencl", 6, false, "sub (load $i) | <add (load $j) scale=2>"),
        BINDS("cuda", 60, false, TRAINING),
        BINDS("cuda", 30, true, OPERANDS),
        BINDS("cuda", 30, true, "add (load $i) | max (load $j) | <box 3>"),
        ON("cpu", operands_are_read_by_each_run_from_where_they_lie),
        ON("opencl", operands_are_read_by_each_run_from_where_they_lie),
        ON("cuda", operands_are_read_by_each_run_from_where_they_lie),
        cmocka_unit_test(values_follow_the_binding),
        cmocka_unit_test(another_palette_gives_other_colours),
        cmocka_unit_test(mistakes_are_named_and_leave_the_program_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
