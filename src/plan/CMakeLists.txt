target_sources(pixfuse_objects PRIVATE arithmetic.c evaluate.c fixed_point.c fuse.c schedule.c simplify.c tabulate.c)
