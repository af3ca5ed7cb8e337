target_sources(pixfuse_objects PRIVATE chunks.c labeller.c seams.c)
