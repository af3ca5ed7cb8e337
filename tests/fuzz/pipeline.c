/* Pipeline text, parsed. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pxf_pipeline_destroy(pipeline_of(data, size));
    return 0;
}
