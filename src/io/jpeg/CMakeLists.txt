target_sources(pixfuse_objects PRIVATE errors.c read.c split.c write.c)
