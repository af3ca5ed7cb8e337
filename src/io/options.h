#ifndef PXF_IO_OPTIONS_H
#define PXF_IO_OPTIONS_H

#include "io/format.h"

struct pxf_file_options {
    int64_t max_pixels;
    const pxf_format *format; /* NULL leaves it to the extension */
    int32_t quality;
};

/* A copy of the options, or the defaults for NULL. */
pxf_file_options pxf_file_options_or_defaults(const pxf_file_options *options);

#endif
