target_sources(pixfuse_objects PRIVATE strip_objects.c strips.c sweep_plan.c sweep_run.c)
