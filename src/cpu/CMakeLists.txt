target_sources(pixfuse_objects PRIVATE
  device.c executor.c instruction_set.c loader.c point_pass.c routine_compile.c routine_run.c separable_pass.c
  separable_tile.c span.c window_pass.c
  ring.c
  linear/box.c linear/float_spread.c linear/matrix.c linear/matrix_pass.c linear/plain.c linear/running_sums.c
  linear/sums_pass.c
  fourier/axis_plan.c fourier/axis_run.c fourier/columns.c fourier/fourier_pass.c fourier/pixels.c fourier/plain.c
  fourier/rows.c fourier/spectra.c
  rank/extreme_pass.c rank/median_large.c rank/median_pass.c rank/median_small.c rank/plain.c rank/ranks.c
  histogram/histogram_pass.c histogram/pieces.c histogram/plain.c histogram/rows.c
  kernels/filter.c kernels/plain_fixed.c kernels/plain_layout.c kernels/plain_point.c kernels/plain_real.c)
target_sources(pixfuse_objects PRIVATE geometry/plain.c geometry/remap_pass.c geometry/resample_pass.c)

# Only these files are built for the instruction set, and the processor is asked before they are used.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PIXFUSE_X86_64)
if(PIXFUSE_X86_64)
  set(avx2_sources fourier/avx2.c geometry/avx2.c histogram/avx2.c kernels/avx2.c linear/avx2.c rank/avx2.c)
  target_sources(pixfuse_objects PRIVATE ${avx2_sources})
  set_source_files_properties(${avx2_sources} TARGET_DIRECTORY pixfuse_objects
                              PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(instruction_set.c TARGET_DIRECTORY pixfuse_objects
                              PROPERTIES COMPILE_DEFINITIONS PXF_HAS_AVX2)
endif()
