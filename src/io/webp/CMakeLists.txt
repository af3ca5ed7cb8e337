pixfuse_optional_codec(WEBP webp/encode.h WebPEncode SOURCES read.c write.c)
