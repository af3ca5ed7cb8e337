/* The limits that Linux's control groups, v1 or v2, put on this process. */
#ifndef PXF_CORE_CGROUP_H
#define PXF_CORE_CGROUP_H

#include <stdbool.h>
#include <stdint.h>

/* Of one group. `unified` is for v2. */
typedef int64_t pxf_folder_limit(const char *folder, bool unified);

/* The tightest among the process's groups for a controller and their ancestors, or INT64_MAX. /proc and /sys are looked
 * for under `root`, which is "" outside tests. */
int64_t pxf_cgroup_limit(const char *root, const char *controller, pxf_folder_limit *limit_of);

/* The number at `position`, from 0, on a file's first line. 0 if the file is missing or says "max". */
int64_t pxf_read_number(const char *folder, const char *name, int position);
/* The number after the word `key` at the start of one of a file's lines, or `otherwise`. */
int64_t pxf_read_field(const char *folder, const char *name, const char *key, int64_t otherwise);

#endif
