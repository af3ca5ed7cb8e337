pixfuse_optional_codec(TIFF tiffio.h TIFFClientOpenExt SOURCES
    coding.c convert.c directory.c handle.c integrity.c layout.c own_layout.c pages.c predictor.c read.c rounds.c
    samples.c strips.c write.c)
