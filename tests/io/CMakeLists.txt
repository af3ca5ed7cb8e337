foreach(topic round_trip pnm damage exif target)
  pixfuse_test(io_${topic} SOURCES ${topic}_test.c files.c)
endforeach()
pixfuse_test(io_placement SOURCES placement_test.c)
