target_sources(pixfuse_objects PRIVATE aux_xml.c sidecar.c transform.c)
