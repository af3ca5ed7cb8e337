target_sources(pixfuse_objects PRIVATE parts.c piece.c steps.c)
