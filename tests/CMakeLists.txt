find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# pixfuse_test_program(NAME SOURCES a.c ... [LIBRARIES ...]): a cmocka program that sees the library's internals.
function(pixfuse_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} pixfuse_static ${CMOCKA_LIBRARY} Threads::Threads m)
endfunction()

# The same, registered with CTest under its name.
function(pixfuse_test name)
  pixfuse_test_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
