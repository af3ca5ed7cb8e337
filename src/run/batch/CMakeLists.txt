target_sources(pixfuse_objects PRIVATE batch.c decoding.c item.c narrowed.c route.c seat.c waves.c)
