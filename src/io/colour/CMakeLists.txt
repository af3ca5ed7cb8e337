target_sources(pixfuse_objects PRIVATE colour.c derive.c icc.c lcms.c links.c tables.c tagging.c transform.c)
pixfuse_optional_codec(LCMS2 lcms2.h cmsCreateTransform)
