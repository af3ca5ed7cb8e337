/* Turning a page and saving a result read the input again, which a pipe does not allow. */
#ifndef PIXFUSE_CLI_VIEW_REREADING_H
#define PIXFUSE_CLI_VIEW_REREADING_H

#include "../setup.h"

/* If standard input is among the inputs, puts a temporary copy in its place. */
exit_status copy_standard_input(const pxf_jobs *inputs);
bool can_read_again(const char *path);
/* Before each reading. */
void rewind_input(const char *path);

#endif
