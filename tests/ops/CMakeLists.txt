foreach(part augmentation builder frequency fusion gain geometry half histogram mask matrix matrix_weights meaning memory missing operand
             parameter parser storage tree volume weights windows)
  pixfuse_test(ops_${part} SOURCES ${part}_test.c)
endforeach()
target_link_options(ops_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=posix_memalign)
