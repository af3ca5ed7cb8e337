#ifndef PIXFUSE_CLI_SIGNALS_H
#define PIXFUSE_CLI_SIGNALS_H

/* Sees to it that an interrupt leaves no temporary file, and that a write which cannot go on fails like any other. */
void prepare_process(void);

#endif
