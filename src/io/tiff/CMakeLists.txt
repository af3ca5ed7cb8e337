pixfuse_optional_codec(TIFF tiffio.h TIFFClientOpenExt SOURCES convert.c handle.c layout.c pages.c read.c strips.c write.c)
