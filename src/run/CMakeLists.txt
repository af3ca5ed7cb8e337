target_sources(pixfuse_objects PRIVATE benchmark.c device.c device_list.c device_memory.c plan.c values.c)
target_sources(pixfuse_objects PRIVATE parts.c)
add_subdirectory(files)
add_subdirectory(strips)
