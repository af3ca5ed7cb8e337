target_sources(pixfuse_objects PRIVATE read.c write.c)
