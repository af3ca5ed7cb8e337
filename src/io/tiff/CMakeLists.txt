pixfuse_optional_codec(TIFF tiffio.h TIFFClientOpenExt SOURCES
    blocks.c coding.c cog.c convert.c directory.c find_mask.c handle.c integrity.c layout.c listing.c overview.c
    own_layout.c pages.c predictor.c read.c rounds.c samples.c strips.c write.c)
