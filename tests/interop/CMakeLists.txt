find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME interop COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(interop PROPERTIES LABELS pytest COST 100 ENVIRONMENT PIXFUSE_COMMAND=$<TARGET_FILE:pixfuse_command>)
