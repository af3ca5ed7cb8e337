find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_config_var('Py_GIL_DISABLED'))"
                OUTPUT_VARIABLE free_threaded OUTPUT_STRIP_TRAILING_WHITESPACE)
if(free_threaded STREQUAL "1")
  message(FATAL_ERROR "${Python_EXECUTABLE} is a free-threaded Python, which lacks the stable ABI that pixfuse uses. "
                      "Install pixfuse with an ordinary Python; its calls release the GIL.")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(pixfuse_python MODULE native/arrays.c native/batches.c native/devices.c native/files.c native/handles.c
                                  native/items.c native/jobs.c native/meanings.c native/measures.c native/memory.c
                                  native/module.c native/parts.c native/pipelines.c native/programs.c native/reading.c
                                  native/seams.c)
target_compile_definitions(pixfuse_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(pixfuse_python PRIVATE pixfuse_static Python::Module Threads::Threads)
# The module's copy of the library must not meet another in the same process.
target_link_options(pixfuse_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(pixfuse_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)

if(SKBUILD)
  find_program(PIXFUSE_PATCHELF patchelf REQUIRED)
  set(loaded_codecs "")
  foreach(name TIFF WEBP LCMS2 EXPAT)
    if(PIXFUSE_HAS_${name})
      list(APPEND loaded_codecs ${PIXFUSE_${name}_LIBRARY})
    endif()
  endforeach()
  add_library(pixfuse_without_jbig MODULE without_jbig.c)
  add_dependencies(pixfuse_python pixfuse_without_jbig)
  install(PROGRAMS $<TARGET_FILE:pixfuse_python> $<TARGET_FILE:pixfuse_command> DESTINATION pixfuse COMPONENT python)
  install(FILES _pixfuse_command.py DESTINATION . COMPONENT python)
  configure_file(bundle_codecs.cmake.in bundle_codecs.cmake @ONLY)
  install(CODE "set(without_jbig \"$<TARGET_FILE:pixfuse_without_jbig>\")" COMPONENT python)
  install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/bundle_codecs.cmake COMPONENT python)
endif()
