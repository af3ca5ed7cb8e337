pixfuse_test_program(engine_test LIBRARIES reference SOURCES
  backends.c buffer.c cases.c compare.c content.c main.c options.c trial.c weights.c
  group_random.c group_sizes.c group_stages.c group_threads.c group_values.c)

foreach(group backends values weights stages taps random sizes huge threads)
  add_test(NAME engine_${group} COMMAND engine_test --group ${group})
  set_tests_properties(engine_${group} PROPERTIES TIMEOUT 3600)
endforeach()
set_tests_properties(engine_huge PROPERTIES RUN_SERIAL ON)
