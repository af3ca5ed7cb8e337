target_sources(pixfuse_objects PRIVATE bands.c geotiff.c)
