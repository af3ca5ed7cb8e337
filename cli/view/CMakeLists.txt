option(PIXFUSE_WINDOW "The window of pixfuse view (needs SDL2's headers; SDL2 itself is loaded on first use)" ON)

target_sources(pixfuse_command PRIVATE canvas.c comparison.c engine.c font.c glyphs.c grid.c layer.c outline.c picture.c
                                       rereading.c save.c session.c sheet.c step.c support.c terminal.c view.c)
target_link_libraries(pixfuse_command PRIVATE m ${CMAKE_DL_LIBS})

find_path(PIXFUSE_SDL2_INCLUDE_DIR SDL_hints.h PATH_SUFFIXES SDL2)
if(PIXFUSE_WINDOW AND PIXFUSE_SDL2_INCLUDE_DIR)
  target_sources(pixfuse_command PRIVATE controls.c screen.c sdl.c window.c)
  target_include_directories(pixfuse_command SYSTEM PRIVATE ${PIXFUSE_SDL2_INCLUDE_DIR})
else()
  target_sources(pixfuse_command PRIVATE no_window.c)
  if(PIXFUSE_WINDOW)
    message(WARNING "pixfuse view will have no window: install SDL2's headers (libsdl2-dev on Debian and Ubuntu)")
  endif()
endif()
