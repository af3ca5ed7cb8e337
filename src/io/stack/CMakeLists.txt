target_sources(pixfuse_objects PRIVATE
    derive.c directories.c grid.c imagej_read.c imagej_write.c ome_read.c ome_write.c privacy.c shaped.c stack.c units.c)
