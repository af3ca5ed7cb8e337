# shellcheck shell=bash disable=SC2154 # ./dev, which reads this file, sets build and jobs.
# The commands that run tests: on this machine's release build, and on the other builds that CI checks.

configure_with_tests() {
    configure -DPIXFUSE_TESTS=ON -DPython3_EXECUTABLE="$("$python" -c 'import sys; print(sys.executable)')" "$@"
}

run_tests() {
    rm -f "$build/results.xml"
    (cd "$build" && ctest --parallel "$jobs" --output-on-failure --no-tests=error --output-junit results.xml \
        --test-output-size-passed 100000000 --test-output-size-failed 100000000 "$@") || true
    "$python" tests/support/tally.py "$build/results.xml"
}

run_pytest() { "$python" -B -m pytest -q -rs -p no:cacheprovider "$@"; }

# start_tests [--full] [ARG]...: installs what the tests need. Sets `full`, ON or OFF, and the other ARGs as `ctest_args`.
start_tests() {
    full=OFF
    [ "${1:-}" != --full ] || { full=ON; shift; }
    ctest_args=("$@")
    need_test_packages
    note_optional_test_tools
    install_missing || say "going on; the tests that need what is missing will be skipped"
    # PoCL has a cache of its own, and compiles each kernel a second time to give pixfuse's cache a binary.
    export PIXFUSE_CACHE=${PIXFUSE_CACHE:-}
}

command_test() {
    local tested=''
    start_tests "$@"
    # pip downloads while the compiler works.
    mkdir -p "$build"
    wheel_venv python pytest scipy scikit-image opencv-python-headless pillow tifffile zarr 'dask[array,distributed]' >/dev/null &
    configure_with_tests -DPIXFUSE_FULL_TESTS="$full"
    compile all
    if wait $!; then
        install_wheel "$build/venv-python" || die "the Python package failed to build"
        tested=$(realpath "$build/venv-python/bin")/python
    fi
    configure_with_tests -DPIXFUSE_TESTED_PYTHON="$tested"
    run_tests "${ctest_args[@]}"
}

# With the sanitizers, -O3 takes four times as long to compile as -O1. Warnings are the release build's business.
command_sanitize() {
    local flags='-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
    build=$build/sanitized
    start_tests "$@"
    PIXFUSE_CMAKE_OPTIONS="${PIXFUSE_CMAKE_OPTIONS:-} -DPIXFUSE_WERROR=OFF" configure_with_tests -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" -DCMAKE_CUDA_COMPILER=NOTFOUND -DPIXFUSE_FULL_TESTS="$full"
    compile all
    # Tests ask for impossible amounts of memory. The leak check's guess at the thread-local storage of a library that
    # was loaded later, such as PoCL, can crash it.
    export ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 UBSAN_OPTIONS=print_stacktrace=1
    export LSAN_OPTIONS=suppressions=$PWD/scripts/leaks.supp:print_suppressions=0
    run_tests "${ctest_args[@]}"
}

# Files that are worked on at once, and rows that are decoded ahead, under ThreadSanitizer.
command_races() {
    build=$build/races
    need_test_packages
    configure -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1 -fsanitize=thread'
    compile pixfuse_command
    # Its shadow memory needs the addresses that a system with much randomisation may take.
    PIXFUSE_COMMAND=$build/pixfuse setarch -R "$python" -B -m pytest -q -rs -p no:cacheprovider \
        tests/cli/{jobs/test_batches,jobs/test_folders,formats/test_large_jpeg,test_strips}.py -k 'not opencl and not cuda'
}

# Not optimised, since it runs on a few pixels only.
command_bare() {
    build=$build/bare
    need_test_packages
    configure -DCMAKE_BUILD_TYPE=None -DPIXFUSE_{TIFF,WEBP,GIF,HEIF,LCMS2,EXPAT,WINDOW}=OFF
    compile pixfuse_command
    PIXFUSE_COMMAND=$build/pixfuse run_pytest tests/bare
}

command_neon() {
    local root
    build=$build/neon
    root=$(realpath -m "$build/root")
    need_test_packages
    note_cross_tools
    require_packages
    unpack_arm64 "$root" libc6-dev libpng-dev libjpeg-dev libtiff-dev libwebp-dev libcmocka-dev
    CMAKE_TOOLCHAIN_FILE=$PWD/cmake/aarch64.cmake configure_with_tests -DCMAKE_SYSROOT="$root" -DPIXFUSE_WINDOW=OFF \
        -DCMAKE_CUDA_COMPILER=NOTFOUND
    compile all
    # qemu cannot start threads after a fork, as cpu_pool does, and ignores the limits on memory that api/ sets.
    PIXFUSE_REQUIRE=neon,tiff,webp run_tests --tests-regex '^(cpu|io|ops|emulated)_' --exclude-regex 'cpu_pool|_memory' "$@"
}

# fuzz_target NAME SECONDS. Little CMS allocates what a profile's counts ask for, up to its own limit of 512 MB.
fuzz_target() {
    say "fuzzing $1"
    "$build/tests/fuzz/fuzz_$1" "$build/seeds/$1" -max_total_time="$2" -seed="${PIXFUSE_FUZZ_SEED:-1}" -timeout=10 \
        -malloc_limit_mb=520 -artifact_prefix="$build/" 2>"$build/$1.log" </dev/null || { tail -n 60 "$build/$1.log" >&2; return 1; }
}

command_fuzz() {
    build=$build/fuzz
    need_library_packages
    need_fuzz_packages
    CC=clang configure -DPIXFUSE_FUZZ=ON -DCMAKE_BUILD_TYPE=None
    compile all
    rm -rf "$build/seeds"
    /usr/bin/python3 -B tests/fuzz/seeds.py "$build/seeds"
    export build
    export -f say fuzz_target
    find "$build/seeds" -mindepth 1 -maxdepth 1 -printf '%f\n' | xargs -P "$jobs" -I {} bash -c 'fuzz_target "$@"' - {} "${1:-5}"
}
