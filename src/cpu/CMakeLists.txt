target_sources(pixfuse_objects PRIVATE
  device.c executor.c instruction_set.c loader.c planes.c point_pass.c routine_compile.c routine_idioms.c
  ring.c routine_run.c separable_pass.c separable_tile.c small_window_pass.c span.c window_pass.c
  linear/box.c linear/float_spread.c linear/matrix.c linear/matrix_pass.c linear/plain.c linear/running_sums.c
  linear/sums_pass.c
  fourier/axis_plan.c fourier/axis_run.c fourier/columns.c fourier/fourier_pass.c fourier/pixels.c fourier/plain.c
  fourier/rows.c fourier/spectra.c
  rank/extreme_pass.c rank/median_pass.c rank/plain.c rank/ranks.c
  histogram/histogram_pass.c histogram/pieces.c histogram/plain.c histogram/rows.c
  kernels/filter.c kernels/plain_fixed.c kernels/plain_layout.c kernels/plain_point.c kernels/plain_real.c)
target_sources(pixfuse_objects PRIVATE
  geometry/halving.c geometry/plain.c geometry/remap_pass.c geometry/resample_pass.c)

# pixfuse_instruction_set(NAME OPTION...): compiles each family's vector.c once more. Nothing else gets the options, and
# instruction_set.c asks the processor before it uses the result.
function(pixfuse_instruction_set name)
  add_library(pixfuse_${name} OBJECT
              fourier/vector.c geometry/vector.c histogram/vector.c kernels/vector.c linear/vector.c rank/vector.c)
  target_include_directories(pixfuse_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  string(TOUPPER ${name} macro)
  target_compile_definitions(pixfuse_${name} PRIVATE PXF_SET_${macro})
  target_compile_options(pixfuse_${name} PRIVATE ${ARGN})
  target_sources(pixfuse_objects INTERFACE $<TARGET_OBJECTS:pixfuse_${name}>)
endfunction()

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PIXFUSE_X86_64)
check_symbol_exists(__AARCH64EL__ "" PIXFUSE_AARCH64)
if(PIXFUSE_X86_64)
  pixfuse_instruction_set(avx2 -mavx2 -mfma)
  pixfuse_instruction_set(avx512 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vnni -mfma)
elseif(PIXFUSE_AARCH64)
  pixfuse_instruction_set(neon)
endif()
