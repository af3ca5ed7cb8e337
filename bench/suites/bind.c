/* The C side of bind.py: bench_bind PIPELINE RUNS [NAME]...
 *
 * Each line of standard input is a sample: the width and height of an RGB image, a value for each NAME, and the
 * pipeline with those values written out. Each run prints the mean microseconds of binding a program to a sample, and
 * then those of parsing and planning its text, on one thread of the CPU. */
#include <pixfuse/pixfuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_SAMPLES = 4096,
    MOST_NAMES = 8
};

typedef struct sample {
    char line[512], *text;
    pxf_shape shape;
    double values[MOST_NAMES];
} sample;

static sample samples[MOST_SAMPLES];
static pxf_error error;

static void check(pxf_status status) {
    if (status == PXF_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    _Exit(1);
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int read_samples(int names) {
    int count = 0;
    for (sample *s = samples; count < MOST_SAMPLES && fgets(s->line, sizeof s->line, stdin); s++, count++) {
        const long width = strtol(s->line, &s->text, 10), height = strtol(s->text, &s->text, 10);
        s->shape = pxf_shape_of(width, height, 3, PXF_U8);
        for (int i = 0; i < names; i++)
            s->values[i] = strtod(s->text, &s->text);
    }
    return count;
}

static double time_binding(pxf_program *program, char *const *names, int count) {
    const double start = now_us();
    for (const sample *s = samples; s < samples + count; s++) {
        for (int i = 0; names[i]; i++)
            check(pxf_program_set_number(program, names[i], s->values[i], &error));
        check(pxf_program_bind(program, &s->shape, NULL, NULL, &error));
    }
    return (now_us() - start) / count;
}

static double time_planning(pxf_device *device, int count) {
    const double start = now_us();
    for (const sample *s = samples; s < samples + count; s++) {
        pxf_pipeline *pipeline;
        pxf_plan *plan;
        check(pxf_pipeline_parse(s->text, &pipeline, &error));
        check(pxf_plan_create(device, pipeline, &s->shape, &plan, &error));
        pxf_plan_destroy(plan);
        pxf_pipeline_destroy(pipeline);
    }
    return (now_us() - start) / count;
}

int main(int argc, char **argv) {
    const int count = argc >= 3 && argc - 3 <= MOST_NAMES ? read_samples(argc - 3) : 0;
    if (count == 0) {
        fputs("usage: bench_bind PIPELINE RUNS [NAME]... <SAMPLES\n", stderr);
        return 2;
    }
    pxf_device *device;
    pxf_pipeline *pipeline;
    pxf_program *program;
    check(pxf_device_open("cpu", 1, &device, &error));
    check(pxf_pipeline_parse(argv[1], &pipeline, &error));
    check(pxf_program_create(device, pipeline, &program, &error));
    time_binding(program, argv + 3, count); /* the warm-up, which fuses each variant */
    for (long runs = strtol(argv[2], NULL, 10); runs > 0; runs--) {
        const double binding = time_binding(program, argv + 3, count);
        printf("%g %g\n", binding, time_planning(device, count));
    }
    pxf_program_destroy(program);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    return 0;
}
