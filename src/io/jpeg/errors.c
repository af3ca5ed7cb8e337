#include "io/jpeg/errors.h"

#include <jerror.h>

#include "core/error.h"

static void on_error(j_common_ptr codec) {
    pxf_jpeg_errors *errors = (pxf_jpeg_errors *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY)
        pxf_error_set(&errors->failure, PXF_ERROR_MEMORY, "out of memory for libjpeg");
    else
        pxf_error_set(&errors->failure, PXF_ERROR_FILE, "cannot %s the JPEG: %s",
                      codec->is_decompressor ? "decode" : "encode", message);
    longjmp(errors->escape, 1);
}

/* Slips in a header that cameras make, and that do not touch the pixels. */
static bool is_harmless(j_common_ptr codec) {
    const int code = codec->err->msg_code;
    const bool in_header = codec->is_decompressor && ((j_decompress_ptr)codec)->input_scan_number == 0;
    return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC ||
           (code == JWRN_EXTRANEOUS_DATA && in_header);
}

/* After a warning, which has a level below 0, libjpeg would make up the pixels that it lacks. */
static void on_message(j_common_ptr codec, int level) {
    if (level < 0 && !is_harmless(codec))
        on_error(codec);
}

struct jpeg_error_mgr *pxf_jpeg_errors_init(pxf_jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

pxf_status pxf_jpeg_fail(const pxf_jpeg_errors *errors, pxf_error *error) {
    if (error)
        *error = errors->failure;
    return errors->failure.status;
}
