target_sources(pixfuse_objects PRIVATE batch.c item.c)
