/* What a page's header says, for people. */
#ifndef PIXFUSE_CLI_SUMMARY_H
#define PIXFUSE_CLI_SUMMARY_H

#include <pixfuse/file.h>

/* One line about the picture, and under it a line for each further thing that the file says. */
void print_summary(const char *path, const pxf_reader *reader, bool names_page);

#endif
