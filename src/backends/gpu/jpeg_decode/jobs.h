/* Describing a batch of JPEG files to the kernels, and placing it in memory. */
#ifndef PXF_BACKENDS_GPU_JPEG_DECODE_JOBS_H
#define PXF_BACKENDS_GPU_JPEG_DECODE_JOBS_H

#include "backends/gpu/jpeg_decode/decoder.h"
#include "backends/gpu/jpeg_decode/kernels.h"

/* The work memory has the jobs, the statuses, each file's tables and coded data, and then what only kernels touch. */
typedef struct pxf_jpeg_batch {
    int32_t count;
    int64_t statuses_at, staged_bytes, work_bytes, image_bytes;
    int64_t groups[PXF_JPEG_KERNELS]; /* the thread blocks of each launch */
} pxf_jpeg_batch;

/* Fills `jobs`, unless that is NULL. */
pxf_jpeg_batch pxf_jpeg_lay_out(const pxf_gpu_traits *traits, const pxf_gpu_jpeg_file *files, int32_t count,
                                pxf_jpeg_job *jobs);

/* Fills in the rest of the job, and all else of the file that is uploaded. `staged` starts with the jobs. */
void pxf_jpeg_fill_job(const pxf_jpeg_header *header, pxf_jpeg_job *job, char *staged);

#endif
