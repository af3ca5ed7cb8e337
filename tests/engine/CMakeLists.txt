pixfuse_test_program(engine_test LIBRARIES reference SOURCES
  backends.c buffer.c cases.c compare.c content.c main.c options.c strips.c trial.c weights.c
  group_operands.c group_random.c group_sizes.c group_stages.c group_threads.c group_values.c
  group_windows.c window_values.c
  group_histograms.c group_loads.c
  group_geometry.c
  allowance.c transform_trial.c group_fft.c group_filters.c group_magnitudes.c group_masks.c group_spectrum.c)

foreach(group backends values weights stages taps sample random operands sizes huge threads
              matrix sums median extreme
              histograms loads
              resample remap
              fft shifts spectrum filters masks magnitudes)
  add_test(NAME engine_${group} COMMAND engine_test --group ${group})
  set_tests_properties(engine_${group} PROPERTIES TIMEOUT 3600)
endforeach()
# Long ones start first. The others find the kernels of `sample` in the cache.
set_tests_properties(engine_sample PROPERTIES COST 300)
set_tests_properties(engine_random engine_stages engine_taps engine_fft PROPERTIES COST 100)
set_tests_properties(engine_huge PROPERTIES RUN_SERIAL ON)

# The spread that `./dev neon` runs. Primes fall on every type and format.
function(pixfuse_emulated_spread period)
  foreach(group ${ARGN})
    add_test(NAME emulated_${group}
             COMMAND engine_test --backend cpu/neon --group ${group} --shard 0/${period} --shapes 4 --max-samples 20000)
  endforeach()
endfunction()
if(CMAKE_CROSSCOMPILING_EMULATOR)
  pixfuse_emulated_spread(1 backends values sample loads)
  pixfuse_emulated_spread(7 weights stages random operands median extreme histograms resample remap
                            fft shifts spectrum filters masks magnitudes)
  pixfuse_emulated_spread(17 taps matrix sums)
endif()

# Oclgrind is reached as an installable driver: the library opens the loader itself, which a preload would not catch.
find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr /usr/local PATH_SUFFIXES lib/oclgrind lib)
if(OCLGRIND_DRIVER)
  # It does not claim IEEE 754 floats, so the library runs only integer kernels on it.
  add_test(NAME engine_oclgrind
           COMMAND engine_test --backend opencl --group sample --match ": u8 " --shapes 5 --max-samples 22000)
  # It reports on stderr and lets the program succeed. Each report names the kernel or the call.
  set_tests_properties(engine_oclgrind PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=${OCLGRIND_DRIVER};OCLGRIND_DATA_RACES=1;OCLGRIND_CHECK_API=1;OCLGRIND_MAX_ERRORS=20"
    PASS_REGULAR_EXPRESSION " [1-9][0-9]* runs, 0 wrong \\(Oclgrind"
    FAIL_REGULAR_EXPRESSION "\tKernel: ;\tFunction: ;OCLGRIND FATAL;FAILED"
    COST 100
    TIMEOUT 3600)
else()
  pixfuse_absent_test(engine_oclgrind oclgrind "CMake did not find Oclgrind")
endif()
