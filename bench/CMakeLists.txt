add_executable(bench_bind suites/bind.c)
target_link_libraries(bench_bind PRIVATE pixfuse_static)
