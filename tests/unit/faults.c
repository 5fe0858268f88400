#include "unit/faults.h"

#include "base/array.h"
#include "base/hash.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DEPTH = 8,
    MOST_CALLS = 1 << 20,
    MOST_BLOCKS = 1 << 18
};

static struct {
    bool armed;
    enum fault fault;
    size_t nth, calls, live;
    void *struck_at[DEPTH];
    int depth;
} state;

static uint64_t stacks[MOST_CALLS];
static uintptr_t blocks[MOST_BLOCKS]; /* the live ones; the newest are mostly freed first */

void fault_arm(enum fault fault, size_t nth)
{
    state.armed = true;
    state.fault = fault;
    state.nth = nth;
    state.calls = state.live = 0;
    state.depth = 0;
}

size_t fault_disarm(void)
{
    state.armed = false;
    return state.live;
}

bool fault_struck(void)
{
    return state.depth > 0;
}

int fault_code(void)
{
    return state.fault == FAULT_READ ? EIO : ENOMEM;
}

void fault_describe(void)
{
    fprintf(stderr, "after the failure of call %zu, at\n", state.nth);
    backtrace_symbols_fd(state.struck_at, state.depth, STDERR_FILENO);
}

const uint64_t *fault_stacks(size_t *count)
{
    *count = MIN(state.calls, MOST_CALLS);
    return stacks;
}

static bool strikes(enum fault fault)
{
    const bool counts = state.armed && state.fault == fault;
    if (counts && state.nth == 0 && state.calls < MOST_CALLS) {
        void *stack[DEPTH] = {0};
        backtrace(stack, DEPTH);
        stacks[state.calls] = hash_bytes(0, (const void *)stack, sizeof stack);
    }
    const bool now = counts && ++state.calls == state.nth;
    if (now) {
        state.depth = backtrace(state.struck_at, DEPTH);
        errno = fault_code();
    }
    return now;
}

static void *track(void *block)
{
    if (block && state.armed && state.live == MOST_BLOCKS)
        abort();
    if (block && state.armed)
        blocks[state.live++] = (uintptr_t)block;
    return block;
}

static void untrack(const void *block)
{
    for (size_t i = block ? state.live : 0; i-- > 0;) {
        if (blocks[i] == (uintptr_t)block) {
            blocks[i] = blocks[--state.live];
            break;
        }
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);
ssize_t __real_pread64(int fd, void *bytes, size_t size, off_t offset);

void *__wrap_malloc(size_t size)
{
    return strikes(FAULT_ALLOCATION) ? NULL : track(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return strikes(FAULT_ALLOCATION) ? NULL : track(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (strikes(FAULT_ALLOCATION))
        return NULL;
    untrack(block);
    return track(__real_realloc(block, size));
}

char *__wrap_strdup(const char *text)
{
    return strikes(FAULT_ALLOCATION) ? NULL : track(__real_strdup(text));
}

void __wrap_free(void *block)
{
    untrack(block);
    __real_free(block);
}

ssize_t __wrap_pread64(int fd, void *bytes, size_t size, off_t offset)
{
    return strikes(FAULT_READ) ? -1 : __real_pread64(fd, bytes, size, offset);
}

/* Without threads the Nth call is the same in each trial. The pools then work on the caller's. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *arg)
{
    (void)thread, (void)attributes, (void)start, (void)arg;
    return EAGAIN;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
