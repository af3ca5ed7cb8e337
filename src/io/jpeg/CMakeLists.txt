include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${JPEG_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${JPEG_LIBRARIES})
check_symbol_exists(jpeg_read_icc_profile "stdio.h;jpeglib.h" PIXFUSE_JPEG_IS_TURBO)
if(NOT PIXFUSE_JPEG_IS_TURBO)
  unset(PIXFUSE_JPEG_IS_TURBO CACHE)
  message(FATAL_ERROR "pixfuse needs libjpeg-turbo 2.0 or later, or mozjpeg, but ${JPEG_LIBRARIES} is IJG's libjpeg or "
                      "too old. Install libjpeg-turbo's headers, or name it with -DJPEG_ROOT in a new build folder.")
endif()

target_sources(pixfuse_objects PRIVATE crop.c errors.c inspect.c read.c segments.c strays.c write.c)
