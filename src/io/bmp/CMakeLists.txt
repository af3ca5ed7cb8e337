target_sources(pixfuse_objects PRIVATE metadata.c read.c write.c)
