find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME install COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
# Programs that link a sanitized library need its flags too.
set(settings PIXFUSE_BUILD_DIR=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER}
             CXX=${CMAKE_CXX_COMPILER} "CFLAGS=${CMAKE_C_FLAGS}" "CXXFLAGS=${CMAKE_C_FLAGS}")
set_tests_properties(install PROPERTIES LABELS pytest ENVIRONMENT "${settings}")

# Never built here: the target gives the linters the file's flags.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/codecs.c)
target_link_libraries(install_consumer PRIVATE pixfuse)
