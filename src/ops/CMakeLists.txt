file(GLOB sources CONFIGURE_DEPENDS *.c families/*.c)
target_sources(pixfuse_objects PRIVATE ${sources})
