target_sources(pixfuse_objects PRIVATE header.c pfm.c read.c write.c)
