pixfuse_optional_codec(GIF gif_lib.h DGifGetImageHeader UNBUNDLED SOURCES blocks.c read.c)
