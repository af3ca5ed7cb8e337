target_sources(pixfuse_objects PRIVATE block.c deflate.c)
