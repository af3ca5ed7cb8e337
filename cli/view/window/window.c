/* The window: SDL's events in, and a finished frame out. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "../../../src/core/printable.h"
#include "../outputs.h"
#include "screen.h"
#include "sdl.h"

enum {
    FIRST_WIDTH = 1280,
    FIRST_HEIGHT = 800,
    MIN_WIDTH = 400,
    MIN_HEIGHT = 300,
    POLL_MS = 4,
    WATCH_MS = 100 /* between looks at a pipeline's file */
};

static const struct {
    SDL_Keycode code;
    int key;
} other_keys[] = {{SDLK_LEFT, KEY_LEFT},
                  {SDLK_RIGHT, KEY_RIGHT},
                  {SDLK_UP, KEY_UP},
                  {SDLK_DOWN, KEY_DOWN},
                  {SDLK_BACKSPACE, KEY_BACKSPACE},
                  {SDLK_ESCAPE, KEY_ESCAPE},
                  {SDLK_PAGEDOWN, 'n'},
                  {SDLK_PAGEUP, 'p'},
                  {SDLK_EQUALS, '+'},
                  {SDLK_KP_PLUS, '+'},
                  {SDLK_KP_MINUS, '-'},
                  {SDLK_KP_0, '0'},
                  {SDLK_KP_1, '1'},
                  {SDLK_F1, 'h'},
                  {SDLK_SLASH, 'h'},
                  {SDLK_QUESTION, 'h'}};

static volatile sig_atomic_t interrupted;
static struct sigaction usual_interrupt;

/* Ctrl-C in the terminal leaves as `q` does. A second one need not wait for the pipeline. */
static void interrupt(int number) {
    interrupted = 1;
    sigaction(number, &usual_interrupt, NULL);
}

static void take_key(screen *view, const SDL_Keysym *pressed, bool repeated) {
    int key = pressed->sym < 128 ? pressed->sym : 0;
    for (size_t i = 0; i < COUNT(other_keys); i++)
        if (other_keys[i].code == pressed->sym)
            key = other_keys[i].key;
    const bool acts_once = key == 'd' || key == 'h' || key == 's' || key == 't';
    if (key && !(repeated && acts_once))
        screen_press(view, key, pressed->mod & KMOD_SHIFT, pressed->mod & KMOD_CTRL);
}

static void take_event(screen *view, const SDL_Event *event) {
    if (event->type == SDL_QUIT)
        view->closing = true;
    else if (event->type == SDL_KEYDOWN)
        take_key(view, &event->key.keysym, event->key.repeat);
    else if (event->type == SDL_MOUSEMOTION)
        screen_point(view, event->motion.x, event->motion.y);
    else if (event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP)
        screen_button(view, event->type == SDL_MOUSEBUTTONDOWN);
    else if (event->type == SDL_MOUSEWHEEL && event->wheel.y)
        screen_wheel(view, event->wheel.y);
    else if (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_LEAVE && !view->held)
        screen_point(view, -1, -1);
    screen_arrange(view);
}

static pxf_status fail_in_sdl(const char *cause, pxf_error *error) {
    *error = (pxf_error){.status = PXF_ERROR_DEVICE};
    append_text(error->message, sizeof error->message, "cannot show a window: %s", cause);
    return error->status;
}

static pxf_status redraw(const sdl_calls *sdl, SDL_Window *window, screen *view, canvas *frame, pxf_error *error) {
    SDL_Surface *surface = sdl->GetWindowSurface(window);
    if (!surface)
        return fail_in_sdl(sdl->GetError(), error);
    view->width = surface->w;
    view->height = surface->h;
    CHECK(canvas_resize(frame, view->width, view->height, error));
    session_catch_up(view->state);
    screen_arrange(view);
    screen_draw(view, frame);
    if (sdl->ConvertPixels(frame->width, frame->height, SDL_PIXELFORMAT_RGB888, frame->pixels,
                           frame->width * (int)sizeof(colour), surface->format->format, surface->pixels,
                           surface->pitch) != 0)
        return fail_in_sdl(sdl->GetError(), error);
    /* This fails if the window has just been resized, and that event brings the next redraw. */
    sdl->UpdateWindowSurface(window);
    char title[MAX_LETTERS], printable[MAX_LETTERS];
    describe_input(view->state, title, sizeof title);
    append_text(title, sizeof title, ": %s - pixfuse", view->state->accepted.text);
    pxf_copy_printable(printable, sizeof printable, title);
    sdl->SetWindowTitle(window, printable);
    return PXF_OK;
}

/* SDL_WaitEventTimeout wakes itself through a second connection to the X server. A busy server may read that after the
 * window is destroyed, and Xlib then ends the process before the pipeline is printed. */
static bool wait_for_event(const sdl_calls *sdl, SDL_Event *event) {
    for (int waited = 0; waited < WATCH_MS; waited += POLL_MS) {
        if (sdl->PollEvent(event))
            return true;
        sdl->Delay(POLL_MS);
    }
    return false;
}

/* Takes all the events that have gathered, so that one redraw answers them. */
static void wait_for_change(const sdl_calls *sdl, screen *view) {
    for (bool changed = false; !changed && !interrupted; changed |= session_follow_file(view->state)) {
        SDL_Event event;
        for (bool more = wait_for_event(sdl, &event); more; more = !view->closing && sdl->PollEvent(&event)) {
            take_event(view, &event);
            changed |= event.type != SDL_KEYUP;
        }
    }
    view->closing |= interrupted;
}

static pxf_status converse(const sdl_calls *sdl, SDL_Window *window, session *state, pxf_error *error) {
    screen view = {.state = state, .divider = 0.5, .pointer_x = -1, .pointer_y = -1};
    canvas frame = {0};
    const struct sigaction gentle = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    if (sigaction(SIGINT, NULL, &usual_interrupt) == 0 && usual_interrupt.sa_handler != SIG_IGN)
        sigaction(SIGINT, &gentle, NULL);
    pxf_status status = PXF_OK;
    while (!view.closing && (status = redraw(sdl, window, &view, &frame, error)) == PXF_OK)
        wait_for_change(sdl, &view);
    sigaction(SIGINT, &usual_interrupt, NULL);
    canvas_free(&frame);
    return status;
}

static pxf_status open_window(const sdl_calls *sdl, session *state, pxf_error *error) {
    /* Where no display answers, SDL takes a driver whose windows nobody can see. */
    const char *driver = sdl->GetCurrentVideoDriver();
    if (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0)
        return fail_in_sdl("the display does not answer", error);
    /* X11 takes the frame as it is, and OpenGL would only add its start-up and a copy. */
    if (strcmp(driver, "x11") == 0)
        sdl->SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    SDL_Rect room = {0, 0, FIRST_WIDTH, FIRST_HEIGHT};
    sdl->GetDisplayUsableBounds(0, &room);
    SDL_Window *window = sdl->CreateWindow("pixfuse", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                           MIN(FIRST_WIDTH, room.w), MIN(FIRST_HEIGHT, room.h), SDL_WINDOW_RESIZABLE);
    if (!window)
        return fail_in_sdl(sdl->GetError(), error);
    sdl->SetWindowMinimumSize(window, MIN_WIDTH, MIN_HEIGHT);
    sdl->StopTextInput();
    const pxf_status status = converse(sdl, window, state, error);
    sdl->DestroyWindow(window);
    return status;
}

pxf_status show_window(session *state, pxf_error *error) {
    sdl_calls sdl;
    CHECK(load_sdl(&sdl, error));
    /* SDL's defaults are those of a game. */
    sdl.SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    sdl.SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    sdl.SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    const pxf_status status =
        sdl.Init(SDL_INIT_VIDEO) == 0 ? open_window(&sdl, state, error) : fail_in_sdl(sdl.GetError(), error);
    sdl.Quit();
    return status;
}
