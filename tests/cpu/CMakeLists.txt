pixfuse_test(cpu_kernels SOURCES kernels_test.c material.c)
pixfuse_test(cpu_executor SOURCES executor_test.c definition.c material.c programs.c)
pixfuse_test(cpu_pool SOURCES pool_test.c)
pixfuse_test(cpu_processors SOURCES processors_test.c)
