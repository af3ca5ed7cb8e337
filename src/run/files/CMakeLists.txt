target_sources(pixfuse_objects PRIVATE estimate.c placement.c runner.c)
