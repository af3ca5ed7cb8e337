#include "allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MAX_LIVE = 4096
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_watching;
static int failing;
static allocations seen;
static void *live[MAX_LIVE];

void allocator_watch(int failing_attempt) {
    pthread_mutex_lock(&lock);
    is_watching = true;
    failing = failing_attempt;
    seen = (allocations){0, 0};
    pthread_mutex_unlock(&lock);
}

allocations allocator_stop(void) {
    pthread_mutex_lock(&lock);
    is_watching = false;
    const allocations result = seen;
    pthread_mutex_unlock(&lock);
    return result;
}

static bool may_allocate(void) {
    pthread_mutex_lock(&lock);
    const bool fails = is_watching && seen.attempted++ == failing;
    pthread_mutex_unlock(&lock);
    if (fails)
        errno = ENOMEM;
    return !fails;
}

static void *remember(void *memory) {
    pthread_mutex_lock(&lock);
    if (is_watching && memory) {
        if (seen.unreleased == MAX_LIVE)
            abort();
        live[seen.unreleased++] = memory;
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

static void forget(const void *memory) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < seen.unreleased; i++)
        if (live[i] == memory)
            live[i] = live[--seen.unreleased];
    pthread_mutex_unlock(&lock);
}

/* The linker's names are reserved in C, so they are given as symbols. */
#define WRAPPER(type, name, parameters)                   \
    type real_##name parameters __asm__("__real_" #name); \
    type wrap_##name parameters __asm__("__wrap_" #name); \
    type wrap_##name parameters

WRAPPER(void *, malloc, (size_t size)) {
    return may_allocate() ? remember(real_malloc(size)) : NULL;
}

WRAPPER(void *, calloc, (size_t count, size_t size)) {
    return may_allocate() ? remember(real_calloc(count, size)) : NULL;
}

WRAPPER(void *, aligned_alloc, (size_t alignment, size_t size)) {
    return may_allocate() ? remember(real_aligned_alloc(alignment, size)) : NULL;
}

WRAPPER(char *, strdup, (const char *text)) {
    return may_allocate() ? remember(real_strdup(text)) : NULL;
}

WRAPPER(char *, strndup, (const char *text, size_t length)) {
    return may_allocate() ? remember(real_strndup(text, length)) : NULL;
}

WRAPPER(void *, realloc, (void *memory, size_t size)) {
    if (!may_allocate())
        return NULL;
    forget(memory);
    return remember(real_realloc(memory, size));
}

WRAPPER(int, posix_memalign, (void **memory, size_t alignment, size_t size)) {
    const int result = may_allocate() ? real_posix_memalign(memory, alignment, size) : ENOMEM;
    if (result == 0)
        remember(*memory);
    return result;
}

WRAPPER(void, free, (void *memory)) {
    forget(memory);
    real_free(memory);
}
