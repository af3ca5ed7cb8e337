pixfuse_test(index_test SOURCES index_test.c checks.c from_cpp.cpp)

pixfuse_opencl_test(index_opencl_test SOURCES opencl_test.c checks.c)
# It builds its kernels from the source tree, wherever that has been carried to.
set_tests_properties(index_opencl_test PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

include(CheckLanguage)
set(CMAKE_CUDA_ARCHITECTURES 75) # with PTX, so that it runs on any later GPU
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(index_cuda OBJECT from_cuda.cu)
  target_include_directories(index_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/examples)
  # The project's own options are not nvcc's.
  set_target_properties(index_cuda PROPERTIES COMPILE_OPTIONS "$<$<BOOL:${PIXFUSE_WERROR}>:--Werror=all-warnings>")
  pixfuse_test(index_cuda_test SOURCES cuda_test.c checks.c $<TARGET_OBJECTS:index_cuda>)
  set_target_properties(index_cuda_test PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY Static)
else()
  pixfuse_absent_test(index_cuda_test nvcc "CMake found no CUDA compiler")
endif()
