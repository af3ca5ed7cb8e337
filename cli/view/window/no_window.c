/* In place of window.c where the build found no SDL2. */
#include "../outputs.h"

pxf_status show_window(session *state, pxf_error *error) {
    (void)state;
    *error = (pxf_error){.status = PXF_ERROR_DEVICE,
                         .message = "this build has no window; install SDL2's headers (on Debian and Ubuntu, "
                                    "libsdl2-dev) and build again"};
    return error->status;
}
