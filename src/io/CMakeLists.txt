option(PIXFUSE_TIFF "Read and write TIFF (needs libtiff 4.5)" ON)
option(PIXFUSE_WEBP "Read and write WebP (needs libwebp)" ON)

find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)

target_sources(pixfuse_objects PRIVATE
    bands.c bmp_read.c bmp_write.c bytes.c capacity.c codec_library.c deflate.c deflate_block.c exif.c format.c geotiff.c
    jpeg_errors.c jpeg_read.c jpeg_split.c jpeg_write.c metadata.c options.c png_errors.c png_read.c png_write.c
    pnm_read.c pnm_write.c reader.c relay.c samples.c sink.c source.c spool.c tags.c tags_read.c tags_write.c temporary.c
    upright.c writer.c)
# The codecs are imported targets, which other folders cannot see; their files and folders serve everywhere.
target_include_directories(pixfuse_objects SYSTEM PRIVATE ${PNG_INCLUDE_DIRS} ${JPEG_INCLUDE_DIRS})
target_link_libraries(pixfuse_objects PUBLIC ${PNG_LIBRARIES} ${JPEG_LIBRARIES})

# A codec whose library is not linked, but loaded on first use by the soname of the one that is found here.
# PIXFUSE_HAS_<NAME> says whether it was, and PXF_LIB<NAME> is that soname.
function(pixfuse_optional_codec name header word)
  set(PIXFUSE_HAS_${name} OFF CACHE INTERNAL "")
  if(NOT PIXFUSE_${name})
    return()
  endif()
  string(TOLOWER ${name} library)
  find_path(PIXFUSE_${name}_INCLUDE_DIR ${header})
  find_library(PIXFUSE_${name}_LIBRARY ${library})
  if(EXISTS "${PIXFUSE_${name}_INCLUDE_DIR}/${header}" AND EXISTS "${PIXFUSE_${name}_LIBRARY}")
    file(STRINGS ${PIXFUSE_${name}_INCLUDE_DIR}/${header} new_enough REGEX ${word})
    get_filename_component(file ${PIXFUSE_${name}_LIBRARY} REALPATH)
    string(REGEX MATCH "lib${library}\\.so\\.[0-9]+" soname ${file})
  endif()
  if(NOT new_enough OR NOT soname)
    message(WARNING "Building without ${name}: there is no shared lib${library} whose ${header} has ${word}")
    return()
  endif()
  set(PIXFUSE_HAS_${name} ON CACHE INTERNAL "")
  target_sources(pixfuse_objects PRIVATE ${ARGN})
  target_include_directories(pixfuse_objects SYSTEM PRIVATE ${PIXFUSE_${name}_INCLUDE_DIR})
  set_property(SOURCE format.c ${ARGN} TARGET_DIRECTORY pixfuse_objects APPEND
               PROPERTY COMPILE_DEFINITIONS PXF_LIB${name}="${PIXFUSE_CODEC_PREFIX}${soname}")
endfunction()

pixfuse_optional_codec(TIFF tiffio.h TIFFClientOpenExt
                       tiff/convert.c tiff/handle.c tiff/layout.c tiff/pages.c tiff/read.c tiff/strips.c tiff/write.c)
pixfuse_optional_codec(WEBP webp/encode.h WebPEncode webp_read.c webp_write.c)
