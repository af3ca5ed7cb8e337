target_sources(pixfuse_objects PRIVATE copy.c error.c layout.c meaning.c memory.c pool.c processors.c shape.c text.c version.c)
target_sources(pixfuse_objects PRIVATE cgroup.c interrupt.c library.c number.c sample.c)
