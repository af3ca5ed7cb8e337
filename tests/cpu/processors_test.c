/* Usable processors and memory: cgroup limits, read from made-up /proc and /sys trees, and the affinity. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/memory.h"
#include "core/processors.h"
#include "support/unit.h"

typedef struct tree {
    bool of_memory;
    int64_t limit;
    const char *membership;
    const char *files[4][2]; /* a path under /sys/fs/cgroup and its text */
} tree;

static void write_file(const char *root, const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        STOP("cannot write %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void limit_is_read(void **state) {
    const tree *made_up = *state;
    char root[] = "cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    if (made_up->membership)
        write_file(root, "proc/self", "cgroup", made_up->membership);
    for (int i = 0; i < COUNT(made_up->files) && made_up->files[i][0]; i++)
        write_file(root, "sys/fs/cgroup", made_up->files[i][0], made_up->files[i][1]);
    const int64_t limit = made_up->of_memory ? pxf_cgroup_free_bytes(root) : pxf_cgroup_processors(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(limit, made_up->limit);
}

static void affinity_is_respected(void **state) {
    (void)state;
    cpu_set_t usual, one;
    assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
    assert_in_range(pxf_usable_processors(), 1, CPU_COUNT(&usual));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    const int32_t processors = pxf_usable_processors();
    sched_setaffinity(0, sizeof usual, &usual);
    assert_int_equal(processors, 1);
}

#define TREE(label, ...)                            \
    {                                               \
        label, limit_is_read, NULL, NULL, &(tree) { \
            __VA_ARGS__                             \
        }                                           \
    }
#define PROCESSORS(label, ...) TREE(label, false, __VA_ARGS__)
#define MEMORY(label, ...) TREE("memory: " label, true, __VA_ARGS__)

int main(void) {
    const struct CMUnitTest tests[] = {
        PROCESSORS("no cgroups", INT32_MAX, NULL, {{NULL}}),
        PROCESSORS("v2 without a quota", INT32_MAX, "0::/\n", {{"cpu.max", "max 100000\n"}}),
        PROCESSORS("v2 rounds up", 3, "0::/\n", {{"cpu.max", "250000 100000\n"}}),
        PROCESSORS("v2 with a fraction of a processor", 1, "0::/a\n", {{"a/cpu.max", "1000 100000\n"}}),
        PROCESSORS("v2 with a tighter parent", 2, "0::/a/b:c\n",
                   {{"a/b:c/cpu.max", "800000 100000\n"}, {"a/cpu.max", "100000 50000\n"}}),
        PROCESSORS("v1", 4, "5:cpuset:/x\n4:cpu,cpuacct:/job\n0::/\n",
                   {{"cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n"},
                    {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                    {"cpuset/x/cpu.cfs_quota_us", "1\n"},
                    {"cpuset/x/cpu.cfs_period_us", "1\n"}}),
        PROCESSORS("v1 without a quota", INT32_MAX, "4:cpu:/\n",
                   {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
        PROCESSORS("v1 in a container", 2, "4:cpu:/docker/abc\n",
                   {{"cpu/cpu.cfs_quota_us", "150000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
        PROCESSORS("a period of 0", INT32_MAX, "0::/\n", {{"cpu.max", "5000 0\n"}}),
        PROCESSORS("nonsense", INT32_MAX, "\n:\nwords\n0::/\n", {{"cpu.max", "lots"}}),
        MEMORY("no cgroups", INT64_MAX, NULL, {{NULL}}),
        MEMORY("v2 without a limit", INT64_MAX, "0::/\n",
               {{"memory.max", "max\n"}, {"memory.high", "max\n"}, {"memory.current", "70\n"}}),
        MEMORY("v2 less the whole group's use", 50, "0::/a\n",
               {{"a/memory.max", "400\n"}, {"a/memory.current", "350\n"}}),
        MEMORY("v2 with a lower memory.high", 30, "0::/\n",
               {{"memory.max", "400\n"}, {"memory.high", "100\n"}, {"memory.current", "70\n"}}),
        MEMORY("v2 beyond memory.high", 0, "0::/\n", {{"memory.high", "100\n"}, {"memory.current", "120\n"}}),
        MEMORY("v2 with a larger but fuller parent", 20, "0::/a/b\n",
               {{"a/b/memory.max", "400\n"},
                {"a/b/memory.current", "10\n"},
                {"a/memory.max", "1000\n"},
                {"a/memory.current", "980\n"}}),
        MEMORY("v2 gives up cached files but not shared memory", 250, "0::/\n",
               {{"memory.max", "400\n"},
                {"memory.current", "400\n"},
                {"memory.stat", "anon 50\nfile 350\nshmem 100\ninactive_file 200\nactive_file 50\nactive_files 9\n"}}),
        MEMORY("v1", 80, "5:memory:/job\n0::/\n",
               {{"memory/job/memory.limit_in_bytes", "400\n"},
                {"memory/job/memory.usage_in_bytes", "350\n"},
                {"memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 20\ntotal_active_file 10\n"}}),
        MEMORY("v1 without a limit", INT64_MAX, "5:memory:/\n",
               {{"memory/memory.limit_in_bytes", "9223372036854771712\n"}, {"memory/memory.usage_in_bytes", "350\n"}}),
        cmocka_unit_test(affinity_is_respected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
