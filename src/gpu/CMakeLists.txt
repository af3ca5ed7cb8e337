file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.h kernels/*.cl)
list(APPEND kernel_files ${PROJECT_SOURCE_DIR}/include/pixfuse/index.h ${PROJECT_SOURCE_DIR}/src/ops/response.h
     ${PROJECT_SOURCE_DIR}/src/ops/sample_math.h ${PROJECT_SOURCE_DIR}/src/ops/window_math.h
     ${PROJECT_SOURCE_DIR}/src/plan/median_networks.h ${PROJECT_SOURCE_DIR}/src/ops/remap_axis.h)
list(APPEND kernel_files ${PROJECT_SOURCE_DIR}/src/ops/histogram_math.h)
list(JOIN kernel_files "|" joined_files)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_texts.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -DFILES=${joined_files} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the GPU kernels"
  VERBATIM)
add_custom_target(pixfuse_kernel_texts DEPENDS ${embedded})
add_dependencies(pixfuse_objects pixfuse_kernel_texts)
set_source_files_properties(${embedded} TARGET_DIRECTORY pixfuse_objects PROPERTIES GENERATED TRUE)

target_sources(pixfuse_objects PRIVATE
    ${embedded}
    disk_cache.c
    enqueue.c
    executor.c
    fourier_pass.c
    histogram_pass.c
    kernel_source.c
    kernel_store.c
    large_extreme.c
    large_launch.c
    large_median.c
    large_sums.c
    long_launch.c
    point_launch.c
    program_source.c
    recipe.c
    remap_launch.c
    resample_launch.c
    strip_launch.c
    strip_rectangles.c
    strip_separable.c
    strip_sliced.c
    strip_tensor.c
    strip_walks.c
    tensor_weights.c
    transfer.c
    transform_launch.c
    transform_lines.c
    transform_steps.c
    transform_tables.c
    window_passes.c
    cuda/api.c
    cuda/device.c
    cuda/launch.c
    cuda/nvrtc.c
    opencl/api.c
    opencl/device.c
    opencl/discover.c)
