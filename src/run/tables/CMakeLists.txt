target_sources(pixfuse_objects PRIVATE csv.c held_labels.c measure_file.c pipelines.c pixel_size.c)
