#include "io/jpeg/errors.h"

#include <jerror.h>

#include "core/error.h"
#include "io/reader.h"

static void describe(j_common_ptr codec) {
    pxf_jpeg_errors *errors = (pxf_jpeg_errors *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY)
        pxf_error_set(&errors->failure, PXF_ERROR_MEMORY, "out of memory for libjpeg");
    else if (codec->err->msg_code == JERR_BAD_PRECISION && codec->is_decompressor)
        pxf_error_set(&errors->failure, PXF_ERROR_FILE, "JPEG files of %d bits a sample are not supported",
                      codec->err->msg_parm.i[0]);
    else if (!errors->input_ended) /* or else `failure` says so already */
        pxf_error_set(&errors->failure, PXF_ERROR_FILE, "cannot %s the JPEG: %s",
                      codec->is_decompressor ? "decode" : "encode", message);
}

static void on_error(j_common_ptr codec) {
    describe(codec);
    longjmp(((pxf_jpeg_errors *)codec->err)->escape, 1);
}

/* A warning has a level below 0. After all but these, libjpeg makes up the pixels that it lacks. */
static void on_message(j_common_ptr codec, int level) {
    pxf_jpeg_errors *errors = (pxf_jpeg_errors *)codec->err;
    const int code = codec->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC ||
        code == JWRN_ADOBE_XFORM)
        return;
    if (code == JWRN_EXTRANEOUS_DATA) {
        errors->skipped += ((j_decompress_ptr)codec)->input_scan_number ? (unsigned)codec->err->msg_parm.i[0] : 0;
        return;
    }
    describe(codec);
    if (!errors->tolerant || pxf_reader_tolerate(errors->tolerant, &errors->failure, NULL) != PXF_OK)
        longjmp(errors->escape, 1);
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
