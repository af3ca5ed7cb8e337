target_sources(pixfuse_objects PRIVATE batch.c estimate.c gpu_codecs.c host_buffer.c page.c device_choice.c read_ahead.c runner.c split.c
                                       tables.c cache_state.c held_result.c stack.c worker.c)
