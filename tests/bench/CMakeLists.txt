find_package(Python3 REQUIRED COMPONENTS Interpreter)

if(Python3_VERSION VERSION_LESS 3.11)
  pixfuse_absent_test(bench bench "it needs Python 3.11")
else()
  add_test(NAME bench COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(bench PROPERTIES LABELS pytest ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR})
endif()
