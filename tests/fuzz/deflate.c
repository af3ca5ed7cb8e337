/* Any bytes through the fast deflate encoder, and back through zlib. */
#include <zlib.h>

#include "fuzz.h"
#include "io/deflate/deflate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    pxf_bytes coded = {0};
    pxf_deflate_zlib(data, size, PXF_DEFLATE_FAST, &coded);
    uint8_t *back = malloc(size);
    uLongf length = size;
    require(back && uncompress(back, &length, coded.data, coded.size) == Z_OK);
    require(length == size && memcmp(back, data, size) == 0);
    pxf_bytes_free(&coded);
    free(back);
    return 0;
}
