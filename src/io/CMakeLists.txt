find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)

target_sources(pixfuse_objects PRIVATE exif.c format.c jpeg_errors.c jpeg_read.c jpeg_write.c options.c png_errors.c
                                       png_read.c png_write.c pnm_read.c pnm_write.c reader.c sink.c source.c
                                       temporary.c upright.c writer.c)
# The codecs are imported targets, which other folders cannot see; their files and folders serve everywhere.
target_include_directories(pixfuse_objects SYSTEM PRIVATE ${PNG_INCLUDE_DIRS} ${JPEG_INCLUDE_DIRS})
target_link_libraries(pixfuse_objects PUBLIC ${PNG_LIBRARIES} ${JPEG_LIBRARIES})
