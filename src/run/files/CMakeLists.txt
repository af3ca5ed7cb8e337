target_sources(pixfuse_objects PRIVATE batch.c estimate.c host_buffer.c page.c placement.c read_ahead.c runner.c split.c
                                       tables.c warmth.c worker.c)
