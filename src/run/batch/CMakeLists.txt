target_sources(pixfuse_objects PRIVATE batch.c decoding.c item.c narrowed.c route.c entry.c waves.c)
