target_sources(pixfuse_objects PRIVATE
    credit.c derive.c exif.c iptc.c metadata.c privacy.c tags.c tags_read.c tags_write.c text_read.c texts.c xmp_read.c
    xmp_write.c)
