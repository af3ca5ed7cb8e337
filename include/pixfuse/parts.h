/* otsu, stretch and equalize on an image that is in parts, perhaps on several machines, with the bytes of one piece. */
#ifndef PIXFUSE_PARTS_H
#define PIXFUSE_PARTS_H

#include <pixfuse/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A tally is an array that starts as zeros. This many entries hold the range, and the counts follow: for each channel
 * 256 on u8, and 65536 on the other types. Its contents mean something only to the same version of the library. */
#define PXF_TALLY_RANGE_LENGTH 128

/* Every part takes one step before any takes the next. */
typedef enum pxf_part_step {
    PXF_PART_RANGE = 0, /* widens the range; only f32 needs it. Tallies merge by the greater of each entry */
    PXF_PART_COUNT = 1, /* adds to the counts, given the whole range. Tallies merge by adding their counts */
    PXF_PART_MAP = 2    /* fills `result`, which the other steps ignore, given the whole tally */
} pxf_part_step;

/* `stage` is a pipeline of one of those three stages. `part` and `result` are single, gapless host images without
 * alpha; for otsu, take RGB through gray first. `length` is the number of entries at `tally`. */
PXF_API pxf_status pxf_histogram_part(const pxf_pipeline *stage, pxf_part_step step, const pxf_image *part,
                                      int64_t *tally, size_t length, const pxf_image *result, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
