target_sources(pixfuse_objects PRIVATE benchmark.c device.c device_list.c device_memory.c plan.c)
add_subdirectory(files)
