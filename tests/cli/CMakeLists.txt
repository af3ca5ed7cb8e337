find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME cli COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES LABELS pytest COST 150 ENVIRONMENT PIXFUSE_COMMAND=$<TARGET_FILE:pixfuse_command>)
