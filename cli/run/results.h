/* Telling what became of each output of a run: its error or warning, its times and its line of JSON. */
#ifndef PIXFUSE_CLI_RESULTS_H
#define PIXFUSE_CLI_RESULTS_H

#include "../setup.h"

typedef struct result {
    const char *input, *output;
    int64_t page;                    /* of the input, if that has a file of its own; otherwise -1 */
    const pxf_runner_report *report; /* NULL if it was skipped or never begun */
    const pxf_error *failure;        /* NULL if all went well */
} result;

void print_result(const setup *ready, const result *file);
void print_result_as_json(const result *file);

#endif
