target_sources(pixfuse_objects PRIVATE chunks.c errors.c metadata.c read.c rows.c write.c)
