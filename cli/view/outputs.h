/* The three places that a comparison can go to. */
#ifndef PIXFUSE_CLI_VIEW_OUTPUTS_H
#define PIXFUSE_CLI_VIEW_OUTPUTS_H

#include "session.h"

pxf_status write_sheet(session *state, const char *path, pxf_error *error);
pxf_status draw_in_terminal(session *state, pxf_error *error);

/* Returns when the window is closed. It fails only if none can be opened, and then says what would mend that. */
pxf_status show_window(session *state, pxf_error *error);

#endif
