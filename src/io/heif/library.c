#include "io/heif/heif.h"

#include <pthread.h>
#include <string.h>

#include "io/format.h"

struct pxf_libheif pxf_libheif;

/* A plugin that fails to load is missed when a file needs it. */
static void load_plugins(void) {
    pxf_libheif.heif_init(NULL);
}

pxf_status pxf_load_libheif(pxf_error *error) {
    static const char *const names[] = {PXF_HEIF_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBHEIF, "HEIC and AVIF", names, PXF_COUNT(names), &pxf_libheif, false};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    PXF_TRY(pxf_codec_library_load(&library, error));
    pthread_once(&once, load_plugins);
    return PXF_OK;
}

static pxf_status load_decoder(enum heif_compression_format coding, const char *format, const char *plugin,
                               pxf_error *error) {
    PXF_TRY(pxf_load_libheif(error));
    return pxf_libheif.heif_have_decoder_for_format(coding)
               ? PXF_OK
               : pxf_fail(error, PXF_ERROR_FILE,
                          "this machine's libheif has no decoder for %s files; install its %s plugin", format, plugin);
}

pxf_status pxf_load_libheic(pxf_error *error) {
    return load_decoder(heif_compression_HEVC, "HEIC", "libde265", error);
}

pxf_status pxf_load_libavif(pxf_error *error) {
    return load_decoder(heif_compression_AV1, "AVIF", "dav1d", error);
}

pxf_status pxf_heif_check(struct heif_error result, pxf_error *error) {
    if (result.code == heif_error_Ok)
        return PXF_OK;
    const bool over_limit = result.subcode == heif_suberror_Security_limit_exceeded;
    if (result.code == heif_error_Memory_allocation_error && !over_limit)
        return pxf_fail_memory(error, "libheif");
    const bool unsupported =
        over_limit || result.code == heif_error_Unsupported_feature || result.code == heif_error_Unsupported_filetype;
    const char *message = result.message ? result.message : "";
    return pxf_fail(error, PXF_ERROR_FILE, "%s: %.*s",
                    unsupported ? "libheif cannot read this file" : "the file is truncated or corrupt",
                    (int)strcspn(message, "\n"), message);
}
