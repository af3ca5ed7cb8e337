/* Watches the library's allocations, through the linker's --wrap, and makes one of them fail. */
#ifndef TESTS_API_ALLOCATOR_H
#define TESTS_API_ALLOCATOR_H

typedef struct allocations {
    int attempted, unreleased;
} allocations;

enum {
    NO_FAILURE = -1
};

/* Attempts are numbered from 0. */
void allocator_watch(int failing_attempt);
allocations allocator_stop(void);

#endif
