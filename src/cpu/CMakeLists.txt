target_sources(pixfuse_objects PRIVATE
  device.c executor.c instruction_set.c loader.c point_pass.c routine_compile.c routine_run.c separable_pass.c
  separable_tile.c span.c
  kernels/filter.c kernels/plain_fixed.c kernels/plain_layout.c kernels/plain_point.c kernels/plain_real.c)

# Only this one file is built for the instruction set, and the processor is asked before it is used.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PIXFUSE_X86_64)
if(PIXFUSE_X86_64)
  target_sources(pixfuse_objects PRIVATE kernels/avx2.c)
  set_source_files_properties(kernels/avx2.c TARGET_DIRECTORY pixfuse_objects
                              PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(instruction_set.c TARGET_DIRECTORY pixfuse_objects
                              PROPERTIES COMPILE_DEFINITIONS PXF_HAS_AVX2)
endif()
