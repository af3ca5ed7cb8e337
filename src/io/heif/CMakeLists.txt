# From 1.13 on. It finds its decoders where its own installation has put them, so the wheel carries no copy.
pixfuse_optional_codec(HEIF libheif/heif_version.h "LIBHEIF_VERSION..1.(1[3-9]|[2-9][0-9])" UNBUNDLED
                       SOURCES boxes.c library.c planes.c read.c)
