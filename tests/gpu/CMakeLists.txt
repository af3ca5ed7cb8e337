pixfuse_test(gpu_nvrtc_test SOURCES nvrtc_test.c variants.c)
# The longest tests start first, so that no core is idle at the end.
set_tests_properties(gpu_nvrtc_test PROPERTIES COST 200)
pixfuse_test(gpu_recipe_test SOURCES recipe_test.c variants.c)
pixfuse_test(gpu_chain_test SOURCES chain_test.c)
set_tests_properties(gpu_chain_test PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
pixfuse_test(gpu_cache_test SOURCES cache_test.c invert.c)
pixfuse_test(gpu_compiler_memory_test SOURCES compiler_memory_test.c invert.c)
pixfuse_test_program(gpu_print_kernels SOURCES print_kernels.c variants.c)
