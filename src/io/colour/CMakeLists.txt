pixfuse_optional_codec(LCMS2 lcms2.h cmsCreateTransform)
