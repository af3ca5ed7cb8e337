target_sources(pixfuse_objects PRIVATE palette.c)
