/* How many threads this process can keep busy. */
#ifndef PXF_CORE_PROCESSORS_H
#define PXF_CORE_PROCESSORS_H

#include <stdint.h>

/* What the calling thread's affinity and the cgroup quota allow, and at least 1. */
int32_t pxf_usable_processors(void);

/* The tightest CPU quota of the process's cgroups (v1 or v2) and their ancestors, rounded up to whole processors, or
 * INT32_MAX if there is none. /proc and /sys are looked for under `root`, which is "" outside tests. */
int32_t pxf_cgroup_processors(const char *root);

#endif
