/* Each allocation of parsing and planning fails in its turn. The linker sends the allocating calls here. */
#include <errno.h>

#include "ops/graph.h"
#include "planning.h"

static long allocations_left = -1;

static bool runs_out(void) {
    return allocations_left >= 0 && allocations_left-- == 0;
}

static size_t reallocated_bytes;

static size_t tally(size_t bytes) {
    reallocated_bytes += bytes;
    return bytes;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(result, name, parameters, arguments)           \
    result __real_##name parameters;                        \
    result __wrap_##name parameters;                        \
    result __wrap_##name parameters {                       \
        return runs_out() ? NULL : __real_##name arguments; \
    }

WRAP(void *, malloc, (size_t bytes), (bytes))
WRAP(void *, calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, (void *memory, size_t bytes), (memory, tally(bytes)))
WRAP(char *, strdup, (const char *chars), (chars))

int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return runs_out() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static void running_out_of_memory_is_an_error(void **state) {
    (void)state;
    scratch_file weights, mask, file;
    scratch_white_picture(&mask);
    scratch_write(&weights, "1 2\n2 4\n", 8);
    text source = {0};
    text_append(&source,
                "gamma 2 | gaussian 1 | convolve @'%s' | channel 0 1 3 | flatten | correlate row=[1 1] | invert",
                weights.name);
    text_append(&source, " | stack (gaussian 1) (gaussian 2 | add 3) 0 (gaussian 1) | unsharp 1 | normalize 0 2");
    text_append(&source, " | resize 50x37 | crop 40x30 | flip x");
    text_append(&source, " | convolve [1 2; 3 4] | box 3 | sobel | sobel axis=x | tophat 3 | adaptive 3");
    text_append(&source, " | gaussian 1x1x1 | box 3x3x3 | open 3x3x3 shape=disk | resize 40x30x2 filter=nearest");
    text_append(&source, " | resize 40x30x3 | project max");
    text_append(&source, " | sub (load '%s') | stretch | otsu", mask.name);
    text_append(
        &source,
        " | channel 0 | nodata 7 | resize 41x31 | crop 40x30 | box 3 | sobel | stack () (median 3) (close 3) 1");
    text_append(&source, " | equalize | sauvola 3 | label | channel 0 | unmask 0 | threshold 0");
    text_append(&source, " | bandstop 0.1 0.2 | fftmask '%s' | fft | fftshift", mask.name);
    scratch_write(&file, source.chars, strlen(source.chars));
    const pxf_shape shape = shape_of(PXF_U8, 4, 3);

    long failures = 0;
    for (bool failed = true; failed; failures += failed) {
        pxf_pipeline *pipeline;
        pxf_schedule *schedule = NULL;
        pxf_error error = {0};
        allocations_left = failures;
        if (pxf_pipeline_load(file.path, NULL, &pipeline, &error) == PXF_OK)
            pxf_schedule_create(pipeline, &shape, &(pxf_meaning){.depth = 1}, true, &schedule, &error);
        failed = allocations_left < 0;
        allocations_left = -1;
        assert_int_equal(schedule == NULL, failed);
        if (failed)
            assert_says(&error, PXF_ERROR_MEMORY, "out of memory");
        pxf_schedule_destroy(schedule);
        pxf_pipeline_destroy(pipeline);
    }
    assert_true(failures > 100);
    unlink(weights.path);
    unlink(mask.path);
    unlink(file.path);
    free(source.chars);
}

static void a_long_graph_is_not_copied_for_each_node(void **state) {
    (void)state;
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse("", &pipeline, &error));
    for (int i = 0; i < 500; i++)
        ASSERT_OK(pxf_pipeline_add(pipeline, "invert", &error));
    const pxf_shape shape = pxf_shape_of(8, 8, 1, PXF_U8);
    pxf_graph graph;
    reallocated_bytes = 0;
    ASSERT_OK(pxf_graph_create(&(pxf_request){pipeline, &pipeline->parameters, .input = &shape}, &graph, &error));
    assert_true(reallocated_bytes < 20 * sizeof(pxf_node) * (size_t)graph.node_count);
    pxf_graph_release(&graph);
    pxf_pipeline_destroy(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_an_error),
                                       cmocka_unit_test(a_long_graph_is_not_copied_for_each_node)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
