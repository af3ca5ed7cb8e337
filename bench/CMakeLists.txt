add_executable(bench_bind suites/bind.c)
target_link_libraries(bench_bind PRIVATE pixfuse_static)

add_executable(bench_jpeg_decode suites/jpeg_decode.c)
target_include_directories(bench_jpeg_decode PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_jpeg_decode PRIVATE pixfuse_static)

add_executable(bench_jpeg_encode suites/jpeg_encode.c)
target_include_directories(bench_jpeg_encode PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_jpeg_encode PRIVATE pixfuse_static)
