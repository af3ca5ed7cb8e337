add_executable(pixfuse_command arguments.c bench.c clashes.c devices.c explain.c help.c info.c inputs.c jobs.c json.c main.c
                               ops.c outputs.c paths.c progress.c report.c results.c run.c setup.c signals.c summary.c
                               targets.c)
target_link_libraries(pixfuse_command PRIVATE pixfuse_static Threads::Threads)
set_target_properties(pixfuse_command PROPERTIES OUTPUT_NAME pixfuse RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(view)
