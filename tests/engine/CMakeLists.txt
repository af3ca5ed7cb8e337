file(GLOB sources CONFIGURE_DEPENDS *.c groups/*.c)
pixfuse_test_program(engine_test LIBRARIES reference SOURCES ${sources})

# engine_groups(N SANITIZED_N SLOW_N COST GROUP...): unless the tests are to be exhaustive, these groups run one in N of
# their cases, and OpenCL on a CPU one in SLOW_N of its share (see sampling.h). That share is the same under the
# sanitizers, so that they find its kernels in PoCL's cache. CTest starts the tests with the highest COST first.
function(engine_groups one_in sanitized_one_in slow_one_in cost)
  if(sanitized)
    set(one_in ${sanitized_one_in})
  endif()
  if(NOT PIXFUSE_FULL_TESTS)
    set(sample --one-in ${one_in} --slow-one-in ${slow_one_in})
  endif()
  foreach(group ${ARGN})
    add_test(NAME engine_${group} COMMAND engine_test --group ${group} ${sample})
    set_tests_properties(engine_${group} PROPERTIES TIMEOUT 3600 COST ${cost})
  endforeach()
endfunction()

# `sample` has one case for each kind of kernel, and the other groups find those kernels in PoCL's cache.
engine_groups(1 1 1 300 sample)
engine_groups(1 1 1 0 backends loads threads shifts spectrum masks magnitudes)
engine_groups(1 1 3 0 values weights)
# Here OpenCL's share is already one case for each kind of kernel.
engine_groups(1 7 1 20 matrix sums median extreme remap warp)
engine_groups(1 2 1 20 local_tone)
engine_groups(2 7 1 20 resample)
engine_groups(1 1 1 20 volumes objects distance missing)
engine_groups(1 7 3 50 stages augmentation histograms fft)
engine_groups(3 13 3 50 operands random filters sizes)
engine_groups(5 19 3 50 taps)
engine_groups(3 7 1 0 huge)
set_tests_properties(engine_huge PROPERTIES RUN_SERIAL ON)

# The spread that `./dev neon` runs. Primes fall on every type and format.
function(pixfuse_emulated_spread period)
  foreach(group ${ARGN})
    add_test(NAME emulated_${group}
             COMMAND engine_test --backend cpu/neon --group ${group} --shard 0/${period} --shapes 4 --max-samples 20000)
  endforeach()
endfunction()
if(CMAKE_CROSSCOMPILING_EMULATOR)
  pixfuse_emulated_spread(1 backends values sample loads volumes)
  pixfuse_emulated_spread(3 objects distance missing)
  pixfuse_emulated_spread(7 weights stages random operands median extreme histograms resample remap warp
                            fft shifts spectrum filters masks magnitudes)
  pixfuse_emulated_spread(2 local_tone)
  pixfuse_emulated_spread(17 taps matrix sums)
endif()

# Oclgrind is reached as an installable driver: the library opens the loader itself, which a preload would not catch.
find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr /usr/local PATH_SUFFIXES lib/oclgrind lib)
if(sanitized)
  pixfuse_absent_test(engine_oclgrind sanitized-oclgrind "Oclgrind runs in a build without sanitizers")
elseif(OCLGRIND_DRIVER)
  # It does not claim IEEE 754 floats, so the library runs only integer kernels on it.
  add_test(NAME engine_oclgrind
           COMMAND engine_test --backend opencl --group sample --match ": u8 " --shapes 5 --max-samples 22000)
  # It reports on stderr and lets the program succeed. Each report names the kernel or the call.
  set_tests_properties(engine_oclgrind PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=${OCLGRIND_DRIVER};OCLGRIND_DATA_RACES=1;OCLGRIND_CHECK_API=1;OCLGRIND_MAX_ERRORS=20"
    PASS_REGULAR_EXPRESSION " [1-9][0-9]* runs, 0 wrong \\(Oclgrind"
    FAIL_REGULAR_EXPRESSION "\tKernel: ;\tFunction: ;OCLGRIND FATAL;FAILED"
    COST 250
    TIMEOUT 3600)
else()
  pixfuse_absent_test(engine_oclgrind oclgrind "CMake did not find Oclgrind")
endif()
