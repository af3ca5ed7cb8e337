# pixfuse_fuzzer(NAME SOURCE): seeds.py writes a folder of seeds for each NAME.
function(pixfuse_fuzzer name source)
  add_executable(fuzz_${name} ${CMAKE_CURRENT_LIST_DIR}/${source})
  target_include_directories(fuzz_${name} PRIVATE src)
  target_link_libraries(fuzz_${name} PRIVATE pixfuse_static)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/fuzz)
endfunction()

foreach(name pipeline matrix exif deflate)
  pixfuse_fuzzer(${name} ${name}.c)
endforeach()
# Their seeds tell these apart.
foreach(name pnm pfm bmp)
  pixfuse_fuzzer(${name} reader.c)
endforeach()
