#include "progress.h"

#include <stdio.h>
#include <unistd.h>

#include "../src/core/clock.h"

enum {
    PAUSE_MS = 200
};

progress start_progress(size_t files) {
    const double now = pxf_now_ms();
    return (progress){files, isatty(STDERR_FILENO), false, now, now};
}

void show_progress(progress *line, double files_done) {
    const double now = pxf_now_ms(), share = files_done / (double)line->files;
    if (!line->on_terminal || share <= 0 || now - line->shown_ms < PAUSE_MS)
        return;
    const long left = (long)((now - line->start_ms) / 1e3 * (1 - share) / share + 0.5);
    fprintf(stderr, "\r%3.0f%%, %zu of %zu file%s, %ld:%02ld:%02ld left\033[K", 100 * share, (size_t)files_done,
            line->files, line->files == 1 ? "" : "s", left / 3600, left / 60 % 60, left % 60);
    line->is_shown = true;
    line->shown_ms = now;
}

void hide_progress(progress *line) {
    if (line->is_shown)
        fputs("\r\033[K", stderr);
    line->is_shown = false;
}
