target_sources(pixfuse_objects PRIVATE benchmark.c device.c device_list.c device_memory.c plan.c planes.c program.c
               source.c values.c volumes.c)
add_subdirectory(batch)
add_subdirectory(files)
add_subdirectory(jobs)
add_subdirectory(objects)
add_subdirectory(regions)
add_subdirectory(strips)
add_subdirectory(tables)
