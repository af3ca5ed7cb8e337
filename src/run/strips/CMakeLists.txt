target_sources(pixfuse_objects PRIVATE piece.c steps.c strips.c sweep_plan.c sweep_run.c)
