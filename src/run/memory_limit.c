#include "run/memory_limit.h"

#include <assert.h>
#include <inttypes.h>
#include <malloc.h>

int memory_check(const struct env *env, const char *what, size_t bytes, struct error *err)
{
    const uint64_t most = MAX(env->options->memory, ALWAYS_HELD);
    if (bytes <= most)
        return 0;
    return FAIL(err, ENOMEM,
                "%s are held in memory, and need more than the limit of %" PRIu64
                " MiB; raise memory=",
                what, most >> 20);
}

void memory_trim(const struct env *env, size_t bytes)
{
    if (bytes > MAX(env->options->memory, ALWAYS_HELD) / 8)
        malloc_trim(0);
}

void claim_release(struct claim *claim)
{
    assert(claim->limit->claimed >= claim->bytes);
    claim->limit->claimed -= claim->bytes;
    claim->bytes = 0;
}

int claim_grow(struct claim *claim, size_t bytes, struct error *err)
{
    assert(bytes >= claim->bytes);
    struct memory_limit *limit = claim->limit;
    const struct run *run = limit->scope->run;
    const uint64_t most = limit->scope->env->options->memory;
    const size_t more = bytes - claim->bytes;
    claim->bytes = bytes;
    if (atomic_fetch_add(&limit->claimed, more) + more <= most)
        return 0;
    return FAIL(err, ENOMEM,
                "%s%s%s: its %s are held in memory, and need more than the limit of %" PRIu64
                " MiB; raise memory=",
                run->folder, run->directory[0] ? " in " : "", run->directory, limit->what,
                most >> 20);
}
