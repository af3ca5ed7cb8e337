target_sources(pixfuse_objects PRIVATE stack.c)
