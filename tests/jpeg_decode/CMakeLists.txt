pixfuse_test_program(jpeg_decode_test SOURCES decode_test.c files.c)
foreach(device opencl cuda)
  add_test(NAME jpeg_decode_${device} COMMAND jpeg_decode_test ${device} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
pixfuse_test(jpeg_inspect_test SOURCES inspect_test.c files.c)

find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr /usr/local PATH_SUFFIXES lib/oclgrind lib)
if(sanitized)
  pixfuse_absent_test(jpeg_decode_oclgrind sanitized-oclgrind "Oclgrind runs in a build without sanitizers")
elseif(OCLGRIND_DRIVER)
  add_test(NAME jpeg_decode_oclgrind COMMAND jpeg_decode_test opencl "a_tiny_*")
  # It reports on stderr and lets the program succeed.
  set_tests_properties(jpeg_decode_oclgrind PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=${OCLGRIND_DRIVER};OCLGRIND_DATA_RACES=1;OCLGRIND_CHECK_API=1;OCLGRIND_MAX_ERRORS=20"
    PASS_REGULAR_EXPRESSION "PASSED  . 1 test"
    FAIL_REGULAR_EXPRESSION "\tKernel: ;\tFunction: ;OCLGRIND FATAL")
else()
  pixfuse_absent_test(jpeg_decode_oclgrind oclgrind "CMake did not find Oclgrind")
endif()
