target_sources(pixfuse_objects PRIVATE changes.c estimate.c placement.c runner.c)
