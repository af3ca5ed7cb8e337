#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double pause_seconds = 0.2;

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

progress start_progress(size_t files) {
    const double now = now_seconds();
    return (progress){files, isatty(STDERR_FILENO), false, now, now};
}

void show_progress(progress *line, double files_done) {
    const double now = now_seconds(), share = files_done / (double)line->files;
    if (!line->on_terminal || share <= 0 || now - line->shown_seconds < pause_seconds)
        return;
    const long left = (long)((now - line->start_seconds) * (1 - share) / share + 0.5);
    fprintf(stderr, "\r%3.0f%%, %zu of %zu file%s, %ld:%02ld:%02ld left\033[K", 100 * share, (size_t)files_done,
            line->files, line->files == 1 ? "" : "s", left / 3600, left / 60 % 60, left % 60);
    line->is_shown = true;
    line->shown_seconds = now;
}

void hide_progress(progress *line) {
    if (line->is_shown)
        fputs("\r\033[K", stderr);
    line->is_shown = false;
}
