target_sources(pixfuse_objects PRIVATE errors.c read.c write.c)
