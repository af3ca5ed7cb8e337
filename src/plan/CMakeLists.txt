target_sources(pixfuse_objects PRIVATE
  arithmetic.c evaluate.c fixed_point.c fourier_pass.c fourier_tables.c fuse.c gain_tables.c schedule.c
  histogram_pass.c kept_buffers.c planes.c
  simplify.c tabulate.c)
target_sources(pixfuse_objects PRIVATE floating_point.c matrix_pass.c window_passes.c)
target_sources(pixfuse_objects PRIVATE geometry_passes.c moves.c scaling_weights.c)
