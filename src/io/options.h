#ifndef PXF_IO_OPTIONS_H
#define PXF_IO_OPTIONS_H

#include "io/format.h"

struct pxf_file_options {
    int64_t max_pixels;
    const pxf_format *format; /* NULL leaves it to the extension */
    int32_t quality;          /* 0 unless it was set */
    pxf_compression compression;
    int32_t level; /* of PXF_COMPRESSION_DEFLATE, as pxf_deflate takes it */
    bool strip, raw;
    size_t memory; /* fewer threads work where theirs would take more bytes than this; 0 for no limit */

    /* The rest have no public call. */
    int32_t threads; /* at most so many decode or encode one file; 0 for all that the process may use */
    bool big_tiff;   /* whatever the size, so that a test need not write 4 GiB */
};

static inline int32_t pxf_quality_of(const pxf_file_options *options) {
    return options->quality ? options->quality : 90;
}

/* How many threads may work if each needs so many bytes. At least 1. */
int32_t pxf_threads_within(const pxf_file_options *options, size_t bytes_each);
/* Fails if the format has compressions to choose from, and the chosen one is not among them. */
pxf_status pxf_check_compression(const pxf_format *format, const pxf_file_options *options, pxf_error *error);

/* A copy of the options, or the defaults for NULL. */
pxf_file_options pxf_file_options_or_defaults(const pxf_file_options *options);

#endif
