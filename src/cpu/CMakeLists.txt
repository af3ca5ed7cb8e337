target_sources(pixfuse_objects PRIVATE
  device.c executor.c instruction_set.c loader.c point_pass.c routine_compile.c routine_run.c separable_pass.c
  separable_tile.c span.c
  kernels/filter.c kernels/plain_fixed.c kernels/plain_layout.c kernels/plain_point.c kernels/plain_real.c)
