# Only compiled here, which also shows them to clang-tidy. targets.cmake makes the fuzzers.
add_library(fuzz_sources OBJECT deflate.c exif.c jpeg_header.c matrix.c pipeline.c planner.c reader.c)
target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
