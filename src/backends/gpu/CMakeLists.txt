set(primitives ${PROJECT_SOURCE_DIR}/src/primitives)
# A file named *_math.h defines formulas once, for C and for the kernels.
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.h kernels/*.cl */kernels/* ${primitives}/*/gpu/kernels/* ${primitives}/*_math.h
     ${primitives}/*/*_math.h ${PROJECT_SOURCE_DIR}/include/pixfuse/index.h ${PROJECT_SOURCE_DIR}/src/measure/*_math.h
     ${PROJECT_SOURCE_DIR}/src/measure/gpu/kernels/*)
list(JOIN kernel_files "|" joined_files)

# Each file is the string pxf_text_of_NAME, so no two may have the same name.
foreach(file ${kernel_files})
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  string(APPEND declarations "extern const char pxf_text_of_${name}[];\n")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/kernel_texts.h CONTENT "${declarations}")

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_texts.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -DFILES=${joined_files} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the GPU kernels"
  VERBATIM)
add_custom_target(pixfuse_kernel_texts DEPENDS ${embedded})
add_dependencies(pixfuse_objects pixfuse_kernel_texts)
set_source_files_properties(${embedded} TARGET_DIRECTORY pixfuse_objects PROPERTIES GENERATED TRUE)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c ${primitives}/*/gpu/*.c)
target_sources(pixfuse_objects PRIVATE ${embedded} ${sources})
