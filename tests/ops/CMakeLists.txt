foreach(part builder frequency fusion gain histogram mask matrix operand parser weights)
  pixfuse_test(ops_${part} SOURCES ${part}_test.c)
endforeach()

pixfuse_test(ops_memory SOURCES memory_test.c)
target_link_options(ops_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=posix_memalign)

pixfuse_test(ops_matrix_weights SOURCES matrix_weights_test.c)
pixfuse_test(ops_windows SOURCES windows_test.c)
pixfuse_test(ops_geometry SOURCES geometry_test.c)
