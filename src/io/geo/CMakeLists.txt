target_sources(pixfuse_objects PRIVATE bands.c geotiff.c nodata.c summary.c)
