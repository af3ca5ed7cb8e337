# find_package(pixfuse) gives pixfuse::pixfuse, the shared library.
# find_package(pixfuse COMPONENTS static) adds pixfuse::static, which needs the development files of libpng and libjpeg.
include("${CMAKE_CURRENT_LIST_DIR}/pixfuse_targets.cmake")

if("static" IN_LIST pixfuse_FIND_COMPONENTS)
  find_package(PNG 1.6 QUIET)
  find_package(JPEG QUIET)
  find_package(Threads QUIET)
  if(PNG_FOUND AND JPEG_FOUND AND Threads_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/pixfuse_static_targets.cmake")
    set(pixfuse_static_FOUND TRUE)
  endif()
endif()

foreach(pixfuse_part IN LISTS pixfuse_FIND_COMPONENTS)
  if(pixfuse_FIND_REQUIRED_${pixfuse_part} AND NOT pixfuse_${pixfuse_part}_FOUND)
    set(pixfuse_FOUND FALSE)
    set(pixfuse_NOT_FOUND_MESSAGE "no component '${pixfuse_part}': the only one is 'static', and it needs the \
development files of libpng and libjpeg")
  endif()
endforeach()
