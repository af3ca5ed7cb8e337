#ifndef PIXFUSE_CLI_HELP_H
#define PIXFUSE_CLI_HELP_H

#include <pixfuse/pipeline.h>
#include <stdio.h>

#include "commands.h"

/* The parts of the overview that the man page has too. */
extern const char purpose[], examples[];

void print_overview(FILE *stream);
void print_command_help(const command *which);
/* "gaussian SIGMA [radius=...]", to standard output. */
void print_synopsis(const pxf_op_info *op);

#endif
