option(PIXFUSE_FULL_TESTS "Run every case of the engine test, not a sample" OFF)
string(REGEX MATCH "-fsanitize" sanitized "${CMAKE_C_FLAGS}")

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
enable_language(CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(OpenCL QUIET)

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

# Stands in for a test that cannot be built or run here, so that it is counted: as skipped, or as failed if
# PIXFUSE_REQUIRE lists `requirement`.
pixfuse_test_program(absent_test SOURCES support/absent.c)
function(pixfuse_absent_test name requirement why)
  add_test(NAME ${name} COMMAND absent_test ${name} ${requirement} ${why})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
endfunction()

# A test that calls OpenCL itself, through support/opencl.h.
function(pixfuse_opencl_test name)
  if(OpenCL_FOUND)
    pixfuse_test(${name} ${ARGN} SOURCES ${PROJECT_SOURCE_DIR}/tests/support/opencl.c LIBRARIES OpenCL::OpenCL)
  else()
    pixfuse_absent_test(${name} opencl "CMake found no OpenCL headers and loader")
  endif()
endfunction()

# Runs a command with Oclgrind as its OpenCL device.
function(pixfuse_oclgrind_test name)
  find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr /usr/local PATH_SUFFIXES lib/oclgrind lib)
  if(sanitized)
    pixfuse_absent_test(${name} sanitized-oclgrind "Oclgrind runs in a build without sanitizers")
  elseif(OCLGRIND_DRIVER)
    add_test(NAME ${name} COMMAND ${ARGN})
    # It reports on stderr and lets the program succeed.
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "OCL_ICD_VENDORS=${OCLGRIND_DRIVER};OCLGRIND_DATA_RACES=1;OCLGRIND_CHECK_API=1;OCLGRIND_MAX_ERRORS=20"
      PASS_REGULAR_EXPRESSION "PASSED  . 1 test"
      FAIL_REGULAR_EXPRESSION "\tKernel: ;\tFunction: ;OCLGRIND FATAL")
  else()
    pixfuse_absent_test(${name} oclgrind "CMake did not find Oclgrind")
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
