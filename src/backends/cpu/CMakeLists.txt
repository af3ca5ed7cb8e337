file(GLOB sources CONFIGURE_DEPENDS *.c */*.c ${PROJECT_SOURCE_DIR}/src/primitives/*/cpu/*.c)
set(vector_sources ${sources})
list(FILTER sources EXCLUDE REGEX "/vector\\.c$")
list(FILTER vector_sources INCLUDE REGEX "/(vector|lanes)\\.c$")
target_sources(pixfuse_objects PRIVATE ${sources})

# pixfuse_instruction_set(NAME OPTION...): compiles each vector.c, and each lanes.c once more. Nothing else gets the
# options, and instruction_set.c asks the processor before it uses the result.
function(pixfuse_instruction_set name)
  add_library(pixfuse_${name} OBJECT ${vector_sources})
  target_include_directories(pixfuse_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  string(TOUPPER ${name} macro)
  target_compile_definitions(pixfuse_${name} PRIVATE PXF_SET_${macro})
  target_compile_options(pixfuse_${name} PRIVATE ${ARGN})
  target_sources(pixfuse_objects INTERFACE $<TARGET_OBJECTS:pixfuse_${name}>)
endfunction()

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PIXFUSE_X86_64)
check_symbol_exists(__AARCH64EL__ "" PIXFUSE_AARCH64)
if(PIXFUSE_X86_64)
  # Every processor with AVX2 has F16C.
  pixfuse_instruction_set(avx2 -mavx2 -mfma -mf16c)
  pixfuse_instruction_set(avx512 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vnni -mfma)
elseif(PIXFUSE_AARCH64)
  pixfuse_instruction_set(neon)
endif()
