#include "sdl.h"

#include <dlfcn.h>
#include <string.h>

static bool find(void *library, const char *name, void *call) {
    void *symbol = dlsym(library, name);
    memcpy(call, (const void *)&symbol, sizeof symbol);
    return symbol;
}

pxf_status load_sdl(sdl_calls *sdl, pxf_error *error) {
    void *library = dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL);
    bool found = library;
#define FIND(name) found = found && find(library, "SDL_" #name, (void *)&sdl->name)
    SDL_CALLS(FIND);
    if (found)
        return PXF_OK;
    *error = (pxf_error){.status = PXF_ERROR_DEVICE};
    append_text(error->message, sizeof error->message,
                "the window needs SDL2; install it (on Debian and Ubuntu, libsdl2-2.0-0): %s", dlerror());
    return error->status;
}
