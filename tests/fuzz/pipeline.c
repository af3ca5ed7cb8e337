/* Pipeline text, parsed and then lowered for a small image. */
#include "fuzz.h"
#include "ops/graph.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    require(text);
    pxf_pipeline *pipeline = NULL;
    pxf_error error;
    /* These would open whatever files the fuzzer names. */
    const bool opens_files = strchr(text, '@') || strcasestr(text, "load") || strcasestr(text, "fftmask");
    if (!opens_files && pxf_pipeline_parse(text, &pipeline, &error) != PXF_OK)
        require(error.offset >= 0 && error.length >= 0 && (size_t)error.offset + (size_t)error.length <= size);
    if (pipeline) {
        const pxf_shape shape = pxf_shape_of(9, 7, 3, PXF_U8);
        pxf_graph graph = {0};
        pxf_graph_create(pipeline, &shape, NULL, &graph, &error);
        pxf_graph_release(&graph);
    }
    pxf_pipeline_destroy(pipeline);
    free(text);
    return 0;
}
