/* A line that says how far a batch is. It is shown only on a terminal, and only once the batch has taken a while. */
#ifndef PIXFUSE_CLI_PROGRESS_H
#define PIXFUSE_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct progress {
    size_t files;
    bool on_terminal, is_shown;
    double start_ms, shown_ms;
} progress;

progress start_progress(size_t files);
void show_progress(progress *line, double files_done);
/* Before anything else is printed. */
void hide_progress(progress *line);

#endif
