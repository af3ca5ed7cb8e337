file(GLOB sources CONFIGURE_DEPENDS *.c gpu/*.c)
target_sources(pixfuse_objects PRIVATE ${sources})
