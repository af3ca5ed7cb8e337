/* What is being looked at: the pipeline as it is changed, the inputs, and the comparison that follows both. */
#ifndef PIXFUSE_CLI_VIEW_SESSION_H
#define PIXFUSE_CLI_VIEW_SESSION_H

#include <sys/stat.h>

#include "../setup.h"
#include "comparison.h"

typedef struct session {
    const setup *ready;
    const pxf_jobs *inputs;
    size_t shown_input, tried_input; /* they differ after one that could not be shown */
    engine devices;

    outline original; /* as given, or as last read from its file */
    outline edited;   /* as on the screen, perhaps with a number that is refused */
    outline accepted; /* the last one that suited the image, and that parsed: */
    pxf_pipeline *pipeline;
    size_t selected; /* among the edited numbers */
    struct stat file_version;

    comparison pair;
    bool every_stage, needs_run;
    band_choice bands;
    range_rule rule;

    pxf_error problem; /* of the last change; PXF_OK if there was none */
    char notice[512];
} session;

/* Close the session also if this fails. It shows nothing before session_show. */
exit_status session_open(session *state, const setup *ready, const pxf_jobs *inputs);
void session_close(session *state);

/* The calls below leave a failure in `problem`, and the last good picture in place. */

/* `volume` counts the file's volumes or flat pages, and -1 is the last. */
bool session_show(session *state, size_t input, int64_t volume);
/* Whether the file has a next (1) or previous (-1) page or slice, and the way there. */
bool session_has_page(const session *state, int direction);
bool session_turn_page(session *state, int direction);
/* The same, or else to another file. */
void session_move(session *state, int direction);
void session_step(session *state, int direction, step_size size);
void session_reset(session *state);
/* Reads a pipeline's file again if it has changed, and says whether it had. */
bool session_follow_file(session *state);
/* Runs the pipeline if it has changed. Steps do not, so that a held key never builds a queue. */
void session_catch_up(session *state);
void session_set_display(session *state, band_choice bands, range_rule rule);
/* Writes what `pixfuse run` would, to a new file in the working folder. */
void session_save(session *state);

static inline const char *session_path(const session *state) {
    return pxf_jobs_at(state->inputs, state->shown_input)->input;
}

#endif
