# shellcheck shell=bash disable=SC2154 # ./dev, which reads this file, sets build and jobs.
# ./dev lint. Each list_ function prints shell commands, one a line, and all of them share one queue.

job() { printf '%q ' "$@" && echo; }

# sources EXTENSION...: the project's files of those kinds, one a line.
sources() {
    local extension
    for extension in "$@"; do
        find bench cli examples include python src tests -name "*.$extension"
    done
}

list_quick_linters() {
    local files
    mapfile -t files < <(sources c h cpp cl cu)
    job "$venv/bin/mypy"
    job "$venv/bin/ruff" check --quiet
    job "$venv/bin/ruff" format --check --quiet
    job shellcheck dev .ci/run scripts/*.sh
    job "$clang_format" --dry-run --Werror "${files[@]}"
}

# One file a process: given several, clang-tidy 14 reports faults in va_list that are not there.
list_host_code() {
    local file
    # A vector.c or lanes.c is checked once for each instruction set of this machine's architecture.
    sources c cpp | while read -r file; do
        job "${tidy[@]}" -p "$build" "$file"
    done
    find src -name vector.c -o -name lanes.c -o -name instruction_set.c | while read -r file; do
        job "${tidy[@]}" "$file" -- --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include -std=c11 \
            -D_GNU_SOURCE -DPXF_SET_NEON -I include -I src -I "$build/generated"
    done
}

# The library's kernels are only whole once specialised, so they are checked as it would compile them for OpenCL.
list_kernels() {
    local file sum
    local -A seen
    job "${tidy[@]}" examples/zoom.cl tests/index/probe.cl -- -x cl -cl-std=CL1.2 -I . -I include
    for file in "$build"/kernel-sources/*.cl; do
        # The first line names the pipeline, and several pipelines may give one kernel.
        sum=$(tail -n +2 "$file" | sha1sum)
        [ -n "${seen[$sum]:-}" ] ||
            job "${tidy[@]}" --config-file=src/backends/gpu/kernels/.clang-tidy "$file" -- -x cl -cl-std=CL1.2
        seen[$sum]=yes
    done
}

# A failure does not stop the queue, so that one run shows every finding.
run_job() {
    local output
    output=$(eval "$1" 2>&1) || { printf '%s\ndev: failed: %.300s\n' "$output" "$1" >&2; return 1; }
}

command_lint() {
    local venv clang_format tidy
    need_test_packages
    note_lint_tools
    require_packages
    clang_format=$(find_clang_tool clang-format)
    tidy=("$(find_clang_tool clang-tidy)" --quiet --extra-arg=-fno-caret-diagnostics)
    # The analyser spends most of its time in the few functions that use up its budget of 225,000 states. This is the
    # budget of its shallow mode.
    [ "${1:-}" = --full ] || tidy+=("--extra-arg="{-Xclang,-analyzer-config,-Xclang,max-nodes=75000})
    venv=$(make_venv lint ruff==0.17.8 mypy==2.5.0 numpy==2.4.6 pillow==13.0.0)
    configure_with_tests -DPIXFUSE_PYTHON=ON
    compile gpu_print_kernels
    rm -rf "$build/kernel-sources"
    mkdir "$build/kernel-sources"
    "$build/tests/gpu/gpu_print_kernels" "$build/kernel-sources" 0
    { list_quick_linters; list_host_code; list_kernels; } >"$build/lint.jobs"
    say "running $(wc -l <"$build/lint.jobs") checks"
    export -f run_job
    xargs -a "$build/lint.jobs" -d '\n' -n 1 -P "$jobs" bash -c 'run_job "$@"' - || die "lint failed"
    say "lint passed"
}
