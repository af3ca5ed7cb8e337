# A primitive with all the functions of PXF_PRIMITIVE compiles. With any one of them left out, NULL or of another type
# it does not, even though warnings are off.
cmake_minimum_required(VERSION 3.18)

file(READ ${SOURCE}/src/primitives/primitive.h header)
string(REGEX MATCH "#define PXF_PRIMITIVE\\(([^)]*)\\)" definition "${header}")
string(REGEX MATCHALL "[a-z][a-z_]*" functions "${CMAKE_MATCH_1}")
list(TRANSFORM functions REPLACE "_$" "")
if(NOT "regions" IN_LIST functions)
  message(FATAL_ERROR "found no parameters of PXF_PRIMITIVE in primitive.h")
endif()

set(declarations "#include \"primitives/primitive.h\"\nvoid of_another_type(int);\n")
foreach(name ${functions})
  string(APPEND declarations "__typeof__(*((pxf_primitive *)0)->${name}) ${name};\n")
endforeach()

# expect(compiles|fails FUNCTION...)
function(expect outcome)
  list(JOIN ARGN ", " arguments)
  file(WRITE trial.c "${declarations}const pxf_primitive trial = {PXF_PRIMITIVE(${arguments})};\n")
  execute_process(COMMAND ${COMPILER} -std=c11 -D_GNU_SOURCE -w -fsyntax-only -I${SOURCE}/include -I${SOURCE}/src
                          -I${BUILD}/generated trial.c
                  RESULT_VARIABLE failed ERROR_VARIABLE errors)
  if(failed AND outcome STREQUAL "compiles")
    message(FATAL_ERROR "PXF_PRIMITIVE(${arguments}) does not compile:\n${errors}")
  elseif(NOT failed AND outcome STREQUAL "fails")
    message(FATAL_ERROR "PXF_PRIMITIVE(${arguments}) compiles")
  endif()
endfunction()

expect(compiles ${functions})
foreach(name ${functions})
  foreach(replacement "" NULL of_another_type)
    list(TRANSFORM functions REPLACE "^${name}$" "${replacement}" OUTPUT_VARIABLE changed)
    expect(fails ${changed})
  endforeach()
endforeach()
