#ifndef PIXFUSE_CLI_HELP_H
#define PIXFUSE_CLI_HELP_H

#include <stdio.h>

#include "arguments.h"

void print_overview(FILE *stream, const command *const *commands, size_t count);
void print_command_help(const command *which);

#endif
