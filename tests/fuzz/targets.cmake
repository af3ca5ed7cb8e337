# The back ends parse nothing, and take minutes to compile with these options.
target_compile_options(pixfuse_objects PUBLIC -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow
                                              -fno-sanitize-recover=all)
foreach(part core lang ops primitives plan io)
  add_subdirectory(src/${part})
endforeach()

# pixfuse_fuzzer(NAME SOURCE): seeds.py writes a folder of seeds for each NAME.
function(pixfuse_fuzzer name source)
  add_executable(fuzz_${name} ${CMAKE_CURRENT_LIST_DIR}/${source})
  target_include_directories(fuzz_${name} PRIVATE src)
  target_link_libraries(fuzz_${name} PRIVATE pixfuse_objects)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/fuzz)
endfunction()

foreach(name pipeline planner matrix exif deflate jpeg_header)
  pixfuse_fuzzer(${name} ${name}.c)
endforeach()
# Their seeds tell these apart.
foreach(name pnm pfm bmp png gif jpeg tiff stack)
  pixfuse_fuzzer(${name} reader.c)
endforeach()
