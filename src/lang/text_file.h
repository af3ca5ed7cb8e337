/* The text files that hold pipelines and matrices. */
#ifndef PXF_LANG_TEXT_FILE_H
#define PXF_LANG_TEXT_FILE_H

#include <pixfuse/base.h>

enum {
    PXF_MAX_TEXT_MIB = 16,
    PXF_MAX_TEXT_BYTES = PXF_MAX_TEXT_MIB << 20
};

/* The whole file, terminated and without its byte-order mark. The caller frees it. */
pxf_status pxf_text_file_read(const char *path, char **text, pxf_error *error);

/* The line that `at` is on, from 1. LF, CRLF and CR each end a line. */
int32_t pxf_line_number(const char *text, const char *at);

#endif
