target_sources(pixfuse_objects PRIVATE batch.c item.c narrowed.c seat.c waves.c)
