add_executable(pixfuse_command arguments.c bench.c commands.c devices.c explain.c files.c help.c info.c json.c main.c
                               measure.c ops.c progress.c report.c run/results.c run/run.c setup.c signals.c summary.c)
target_link_libraries(pixfuse_command PRIVATE pixfuse_static Threads::Threads)
set_target_properties(pixfuse_command PROPERTIES OUTPUT_NAME pixfuse RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(view)
