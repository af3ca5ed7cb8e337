target_sources(pixfuse_objects PRIVATE animation.c)
