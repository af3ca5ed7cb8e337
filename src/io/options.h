#ifndef PXF_IO_OPTIONS_H
#define PXF_IO_OPTIONS_H

#include "core/meaning.h"
#include "io/format.h"

/* Kinds of private data. */
enum {
    PXF_PRIVATE_GPS = 1,
    PXF_PRIVATE_DEVICE = 2, /* serial numbers, the owner's name and maker notes */
    PXF_PRIVATE_ALL = 3
};

enum {
    PXF_MAX_PAGE_RANGES = 64,
    PXF_MAX_PAGE_AXES = PXF_MAX_AXES - 2
};

typedef struct pxf_page_range {
    int32_t first, last; /* the last is INT32_MAX for a range that goes on to the file's end */
} pxf_page_range;

typedef struct pxf_named_axis {
    char name;
    int32_t length; /* or 0 */
} pxf_named_axis;

struct pxf_file_options {
    int64_t max_pixels;
    bool max_pixels_chosen;   /* so the caller expects large files, however well they are compressed */
    const pxf_format *format; /* NULL leaves it to the extension */
    int32_t quality;          /* 0 unless it was set */
    pxf_compression compression;
    int32_t level; /* of PXF_COMPRESSION_DEFLATE, as pxf_deflate takes it */
    bool predictor, strip, raw, srgb, tolerant, split_pages, moved, tiled, cog, masks;
    unsigned keep; /* the kinds of private data that are written */
    size_t memory; /* fewer threads work where theirs would take more bytes than this; 0 for no limit */
    pxf_page_range page_ranges[PXF_MAX_PAGE_RANGES];
    int32_t page_range_count; /* 0 for all pages */
    pxf_named_axis axes[PXF_MAX_PAGE_AXES];
    int32_t axis_count; /* 0 for the file's own */

    /* The rest have no public call. */
    int32_t threads;    /* at most so many decode or encode one file; 0 for all that the process may use */
    bool drops_profile; /* what is read goes to a format that has no place for a colour profile */
    bool for_showing;   /* as `srgb`, but samples on a scale of their own are left as they are, not refused */
    bool big_tiff;      /* whatever the size, so that a test need not write 4 GiB */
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
