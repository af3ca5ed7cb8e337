target_sources(pixfuse_objects PRIVATE strips.c sweep_plan.c sweep_run.c)
