option(PIXFUSE_TIFF "Read and write TIFF (needs libtiff 4.5)" ON)
option(PIXFUSE_WEBP "Read and write WebP (needs libwebp)" ON)
option(PIXFUSE_GIF "Read GIF (needs giflib 5.2)" ON)
option(PIXFUSE_HEIF "Read HEIC and AVIF (needs libheif)" ON)
option(PIXFUSE_LCMS2 "Convert colour by ICC profiles (needs Little CMS 2)" ON)
option(PIXFUSE_EXPAT "Read XMP, OME-XML and GDAL's metadata (needs Expat)" ON)

find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)

# The other folders depend on a library, and add their own files.
file(GLOB sources CONFIGURE_DEPENDS *.c animation/*.c bmp/*.c colour/*.c deflate/*.c geo/*.c metadata/*.c palette/*.c
     png/*.c pnm/*.c sidecar/*.c stack/*.c stream/*.c)
target_sources(pixfuse_objects PRIVATE ${sources})
# The codecs are imported targets, which other folders cannot see; their files and folders serve everywhere.
target_include_directories(pixfuse_objects SYSTEM PRIVATE ${PNG_INCLUDE_DIRS} ${JPEG_INCLUDE_DIRS})
target_link_libraries(pixfuse_objects PUBLIC ${PNG_LIBRARIES} ${JPEG_LIBRARIES})

# pixfuse_optional_codec(NAME HEADER WORD [UNBUNDLED] [SOURCES a.c ...]): a library that is not linked, but loaded on first
# use by the soname of the one that is found here, if its HEADER has WORD. PIXFUSE_HAS_<NAME> says whether it was, and
# the macro PXF_LIB<NAME> is that soname. The wheel carries a renamed copy of each that is not UNBUNDLED.
function(pixfuse_optional_codec name header word)
  cmake_parse_arguments(PARSE_ARGV 3 arg "UNBUNDLED" "" "SOURCES")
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
  if(NOT arg_UNBUNDLED)
    string(PREPEND soname "${PIXFUSE_CODEC_PREFIX}")
  endif()
  set(PIXFUSE_HAS_${name} ON CACHE INTERNAL "")
  target_sources(pixfuse_objects PRIVATE ${arg_SOURCES})
  target_include_directories(pixfuse_objects SYSTEM PRIVATE ${PIXFUSE_${name}_INCLUDE_DIR})
  target_compile_definitions(pixfuse_objects PRIVATE PXF_LIB${name}="${soname}")
endfunction()

pixfuse_optional_codec(EXPAT expat.h XML_ParserCreate)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
