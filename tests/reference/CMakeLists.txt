# It is given none of the library's headers, so it cannot share code with it.
add_library(reference STATIC arguments.c dft.c frequency.c gain.c geometry.c join.c point.c promise.c reference.c
  colour.c distance.c histogram.c objects.c
  local_level.c local_tone.c matrix.c missing.c plane.c rank.c separable.c volume.c warp.c windows.c)
target_link_libraries(reference PUBLIC m)
# The sanitizers are there for the library, and would slow these loops several times.
target_compile_options(reference PRIVATE -O3 -fno-sanitize=all)

pixfuse_test(reference_test SOURCES reference_test.c LIBRARIES reference)
pixfuse_test(reference_frequency_test SOURCES frequency_test.c LIBRARIES reference)
pixfuse_test(reference_window_test SOURCES window_test.c LIBRARIES reference)
