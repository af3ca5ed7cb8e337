/* pixfuse: fused image filters on CUDA, OpenCL and the CPU, with the same bytes out of each.
 *
 *     pxf_device_open      a device
 *     pxf_pipeline_parse   what to do
 *     pxf_plan_create      the pipeline, fused for one device and one image shape
 *     pxf_workspace_create the scratch memory of one run at a time
 *     pxf_run              as often as you like
 *
 * Where sizes or numbers change from run to run, a pxf_program takes the place of the plan and the workspace.
 * A pxf_batch runs many such images at once.
 *
 * This header brings in the whole library. Calls that can fail return a pxf_status and fill the caller's pxf_error;
 * the library never prints or exits. Every destroy, close and free function accepts NULL. */
#ifndef PIXFUSE_PIXFUSE_H
#define PIXFUSE_PIXFUSE_H

#include <pixfuse/base.h>
#include <pixfuse/batch.h>
#include <pixfuse/device.h>
#include <pixfuse/file.h>
#include <pixfuse/image.h>
#include <pixfuse/jobs.h>
#include <pixfuse/meaning.h>
#include <pixfuse/measure.h>
#include <pixfuse/parts.h>
#include <pixfuse/pipeline.h>
#include <pixfuse/plan.h>
#include <pixfuse/program.h>
#include <pixfuse/tree.h>
#include <pixfuse/volumes.h>

#endif
