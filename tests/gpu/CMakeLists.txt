pixfuse_test(gpu_nvrtc_test SOURCES nvrtc_test.c variants.c)
pixfuse_test(gpu_recipe_test SOURCES recipe_test.c variants.c)
pixfuse_test(gpu_cache_test SOURCES cache_test.c)
pixfuse_test_program(gpu_print_kernels SOURCES print_kernels.c variants.c)
