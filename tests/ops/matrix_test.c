/* Matrices and pipelines in files, as editors and spreadsheets save them. */
#include "planning.h"

static pxf_status parse_with_file(const char *bytes, size_t length, pxf_pipeline **pipeline, pxf_error *error) {
    scratch_file file;
    scratch_write(&file, bytes, length);
    text source = {0};
    text_append(&source, "correlate @\"%s\"", file.path);
    const pxf_status status = pxf_pipeline_parse(source.chars, pipeline, error);
    if (status != PXF_OK)
        assert_says(error, status, file.name);
    free(source.chars);
    unlink(file.path);
    return status;
}

static void assert_reads_as(const char *contents, const char *expected) {
    pxf_pipeline *pipeline;
    ASSERT_OK(parse_with_file(contents, strlen(contents), &pipeline, &error));
    assert_stages(pipeline, expected);
}

static void every_separator_reads_the_same(void **state) {
    (void)state;
    static const char *const files[] = {
        "1 2 -1\n2 4 -2\n",
        "1\t2\t-1\n2\t4\t-2",
        "1,2,-1\r\n2,4,-2\r\n",
        "1, 2, -1\r2, 4, -2\r",
        "1;2;-1\n2;4;-2\n",
        "1; 2; -1;\n2; 4; -2;\n",
        "\xEF\xBB\xBF\n\n1,2,-1,,\n,,,\n  \n2,4,-2,,\n\n",
        "\"1\",\"2\",\"-1\"\n\"2\",\"4\",\"-2\"\n",
        "# weights, by row\n 1.0e+00 2.0e+00 -1.0e+00 # top\n 2.0e+00 4.0e+00 -2.0e+00\n",
        "1 2 -1; 2 4 -2",
        "1,2,-1;2,4,-2",
        "[1 2 -1;\n 2 4 -2]\n",
    };
    for (int i = 0; i < COUNT(files); i++)
        assert_reads_as(files[i], "correlate [1 2 -1; 2 4 -2].");
    assert_reads_as("1,2\n2,4\n", "correlate [1 2; 2 4].");
    assert_reads_as("1;2;1", "correlate [1 2 1].");
    assert_reads_as("[1;2;1]", "correlate [1; 2; 1].");
}

static void assert_unreadable(const char *bytes, size_t length, const char *words) {
    pxf_pipeline *pipeline;
    pxf_error error = {0};
    parse_with_file(bytes, length, &pipeline, &error);
    assert_says(&error, PXF_ERROR_PIPELINE, words);
    assert_int_equal(error.offset, strlen("correlate "));
    assert_null(pipeline);
}

static void a_doubtful_file_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"0,25;0,5;0,25", "line 1: '0,25' could be one number or two"},
        {"1\t2\n2\t1,5\n", "line 2: '1,5' could be one number or two"},
        {"0,25\n0,5\n0,25\n", "one number or two"},
        {"1,05\n2,10\n", "one number or two"},
        {"\"0,25\",\"0,5\"", "write decimals with a point"},
        {"1 2\r\n\r\n1 2 3\r\n", "line 3: row 2 has 3 values, but the first row has 2"},
        {"1,,2", "empty cell before '2'"},
        {";1;2\n1;2;\n", "empty cell before '1'"},
        {"left,right\n1,2", "'left' is not a number"},
        {"#DIV/0!,2\n1,2\n", "'#DIV/0!' is not a number"},
        {"1\n#N/A\n1\n", "line 2: '#N/A' is not a number"},
        {"1 nan", "'nan' is not a number"},
        {"# nothing\n", "empty"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_unreadable(rows[r][0], strlen(rows[r][0]), rows[r][1]);
    assert_unreadable("\xFF\xFE\x31\0", 4, "UTF-16");
    assert_unreadable("1 2\0 3", 6, "zero bytes");
}

static void files_and_matrices_are_limited(void **state) {
    (void)state;
    const size_t too_long = (16 << 20) + 1;
    char *bytes = allocate(too_long);
    for (size_t i = 0; i < too_long; i++)
        bytes[i] = i % 2 ? ' ' : '1';
    assert_unreadable(bytes, too_long, "limit of 16 MiB");
    assert_unreadable(bytes, 2 * 65536, "65535 a side");
    pxf_pipeline *pipeline;
    ASSERT_OK(parse_with_file(bytes, 2 * 65535, &pipeline, &error));
    assert_stages(pipeline, "correlate [65535x1 values].");
    free(bytes);
}

static void a_pipeline_file_finds_matrices_beside_it(void **state) {
    (void)state;
    scratch_file weights, file;
    scratch_write(&weights, "1\n2\n", 4);
    text source = {0};
    text_append(&source, "\xEF\xBB\xBF# soften\r\ngray\r\nconvolve row=@'%s'\r\n", weights.name);
    scratch_write(&file, source.chars, strlen(source.chars));
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_load(file.path, NULL, &pipeline, &error));

    const pxf_shape bands = shape_of(PXF_U8, 5, NO_ALPHA);
    pxf_schedule *schedule;
    pxf_error failure = {0};
    pxf_schedule_create(pipeline, &bands, NULL, true, &schedule, &failure);
    assert_says(&failure, PXF_ERROR_PIPELINE, ", line 2: gray: ");
    assert_memory_equal(pxf_pipeline_text(pipeline) + failure.offset, "gray", 4);
    assert_stages(pipeline, "gray.convolve row=[1; 2].");

    unlink(weights.path);
    pxf_pipeline_load(file.path, NULL, &pipeline, &failure);
    assert_says(&failure, PXF_ERROR_FILE, ", line 3: convolve: ");
    assert_says(&failure, PXF_ERROR_FILE, weights.path);
    unlink(file.path);
    pxf_pipeline_load(file.path, NULL, &pipeline, &failure);
    assert_says(&failure, PXF_ERROR_FILE, file.path);
    free(source.chars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_separator_reads_the_same),
        cmocka_unit_test(a_doubtful_file_is_refused_with_the_cause),
        cmocka_unit_test(files_and_matrices_are_limited),
        cmocka_unit_test(a_pipeline_file_finds_matrices_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
