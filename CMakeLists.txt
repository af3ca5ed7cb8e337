cmake_minimum_required(VERSION 3.18)

file(STRINGS include/pixfuse/base.h version_lines REGEX "^#define PXF_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(pixfuse VERSION ${version} LANGUAGES C)

option(PIXFUSE_TESTS "Build the tests (needs cmocka)" OFF)
option(PIXFUSE_FUZZ "Build the fuzzers and nothing else (needs clang)" OFF)
option(PIXFUSE_PYTHON "Build the Python extension (pip does this; needs the headers of Python 3.11)" OFF)
option(PIXFUSE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# A multiply and an add that the compiler merged would round differently from the other back ends.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla
                    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
                    $<$<BOOL:${PIXFUSE_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
include_directories(${PROJECT_BINARY_DIR}/generated)

# Each folder under src/ adds its own sources and dependencies to this target.
add_library(pixfuse_objects OBJECT)
target_include_directories(pixfuse_objects PUBLIC include PRIVATE src)
target_link_libraries(pixfuse_objects PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
if(PIXFUSE_FUZZ)
  include(tests/fuzz/targets.cmake)
  return()
endif()
foreach(part core lang ops primitives plan backends/cpu backends/gpu measure io run)
  add_subdirectory(src/${part})
endforeach()

# What never loops over pixels is compiled for size, which nearly halves it.
file(GLOB_RECURSE cold_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER cold_sources INCLUDE REGEX
     "/src/(io/(metadata|sidecar|stack)|run/(files|jobs|tables)|primitives/[a-z]+/gpu)/[a-z_]+\\.c$")
list(APPEND cold_sources src/ops/families/document.c)
set_property(SOURCE ${cold_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

add_library(pixfuse SHARED)
add_library(pixfuse_static STATIC)
foreach(library pixfuse pixfuse_static)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:pixfuse_objects>)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pixfuse)
endforeach()
set_target_properties(pixfuse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_subdirectory(cli)
if(PIXFUSE_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  add_subdirectory(bench)
  include(cmake/install.cmake)
endif()
if(PIXFUSE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
