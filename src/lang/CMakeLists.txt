file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(pixfuse_objects PRIVATE ${sources})
