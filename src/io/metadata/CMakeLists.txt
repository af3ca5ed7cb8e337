target_sources(pixfuse_objects PRIVATE exif.c metadata.c tags.c tags_read.c tags_write.c texts.c)
