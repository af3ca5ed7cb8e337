/* SDL2, loaded only when a window is wanted, so that the command starts and runs without it. */
#ifndef PIXFUSE_CLI_VIEW_SDL_H
#define PIXFUSE_CLI_VIEW_SDL_H

#define SDL_MAIN_HANDLED
#include <SDL.h>

#include "../support.h"

#define SDL_CALLS(CALL)           \
    CALL(ConvertPixels);          \
    CALL(CreateWindow);           \
    CALL(Delay);                  \
    CALL(DestroyWindow);          \
    CALL(GetCurrentVideoDriver);  \
    CALL(GetDisplayUsableBounds); \
    CALL(GetError);               \
    CALL(GetWindowSurface);       \
    CALL(Init);                   \
    CALL(PollEvent);              \
    CALL(Quit);                   \
    CALL(SetHint);                \
    CALL(SetWindowMinimumSize);   \
    CALL(SetWindowTitle);         \
    CALL(StopTextInput);          \
    CALL(UpdateWindowSurface)

typedef struct sdl_calls {
#define DECLARE(name) __typeof__ (&SDL_##name)(name)
    SDL_CALLS(DECLARE);
#undef DECLARE
} sdl_calls;

pxf_status load_sdl(sdl_calls *sdl, pxf_error *error);

#endif
