/* A matrix, in brackets or as a file's text. */
#include <math.h>

#include "fuzz.h"
#include "lang/matrix.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pxf_number_matrix matrix = {0};
    pxf_error error;
    if (pxf_matrix_load(file_of(data, size), &matrix, &error) == PXF_OK)
        require(matrix.rows > 0 && matrix.columns > 0 && isfinite(matrix.values[matrix.rows * matrix.columns - 1]));
    free(matrix.values);

    char *text;
    require(asprintf(&text, "correlate [%.*s]", (int)size, (const char *)data) > 0);
    pxf_pipeline *pipeline = NULL;
    if (strchr(text, ']') == text + strlen(text) - 1)
        pxf_pipeline_parse(text, &pipeline, &error);
    pxf_pipeline_destroy(pipeline);
    free(text);
    return 0;
}
