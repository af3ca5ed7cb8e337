/* Counting usable processors: cgroup quotas, read from made-up /proc and /sys trees, and the affinity. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/processors.h"
#include "support/unit.h"

typedef struct tree {
    int32_t processors;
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

static void quota_is_read(void **state) {
    const tree *made_up = *state;
    char root[] = "cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    if (made_up->membership)
        write_file(root, "proc/self", "cgroup", made_up->membership);
    for (int i = 0; i < COUNT(made_up->files) && made_up->files[i][0]; i++)
        write_file(root, "sys/fs/cgroup", made_up->files[i][0], made_up->files[i][1]);
    const int32_t processors = pxf_cgroup_processors(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(processors, made_up->processors);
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
        label, quota_is_read, NULL, NULL, &(tree) { \
            __VA_ARGS__                             \
        }                                           \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TREE("no cgroups", INT32_MAX, NULL, {{NULL}}),
        TREE("v2 without a quota", INT32_MAX, "0::/\n", {{"cpu.max", "max 100000\n"}}),
        TREE("v2 rounds up", 3, "0::/\n", {{"cpu.max", "250000 100000\n"}}),
        TREE("v2 with a fraction of a processor", 1, "0::/a\n", {{"a/cpu.max", "1000 100000\n"}}),
        TREE("v2 with a tighter parent", 2, "0::/a/b:c\n",
             {{"a/b:c/cpu.max", "800000 100000\n"}, {"a/cpu.max", "100000 50000\n"}}),
        TREE("v1", 4, "5:cpuset:/x\n4:cpu,cpuacct:/job\n0::/\n",
             {{"cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n"},
              {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
              {"cpuset/x/cpu.cfs_quota_us", "1\n"},
              {"cpuset/x/cpu.cfs_period_us", "1\n"}}),
        TREE("v1 without a quota", INT32_MAX, "4:cpu:/\n",
             {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
        TREE("v1 in a container", 2, "4:cpu:/docker/abc\n",
             {{"cpu/cpu.cfs_quota_us", "150000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
        TREE("a period of 0", INT32_MAX, "0::/\n", {{"cpu.max", "5000 0\n"}}),
        TREE("nonsense", INT32_MAX, "\n:\nwords\n0::/\n", {{"cpu.max", "lots"}}),
        cmocka_unit_test(affinity_is_respected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
