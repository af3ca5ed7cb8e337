target_sources(pixfuse_objects PRIVATE clashes.c inputs.c jobs.c outputs.c paths.c settings.c targets.c)
