target_sources(pixfuse_objects PRIVATE colour.c)
