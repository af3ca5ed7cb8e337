pixfuse_test_program(measure_test SOURCES measure_test.c)
foreach(device cpu opencl cuda)
  add_test(NAME measure_${device} COMMAND measure_test ${device})
  set_tests_properties(measure_${device} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
endforeach()
pixfuse_oclgrind_test(measure_oclgrind measure_test opencl tiny)

pixfuse_test(measure_seams_test SOURCES seams_test.c)

pixfuse_test(measure_memory_test SOURCES memory_test.c ../api/allocator.c)
foreach(wrapped malloc calloc realloc aligned_alloc posix_memalign strdup strndup free)
  target_link_options(measure_memory_test PRIVATE LINKER:--wrap=${wrapped})
endforeach()
