#include "model/allowance.h"

#include <inttypes.h>

void claim_release(struct claim *claim)
{
    claim->allowance->claimed -= claim->bytes;
    claim->bytes = 0;
}

int claim_grow(struct claim *claim, size_t bytes, struct error *err)
{
    struct allowance *allowance = claim->allowance;
    const struct run *run = allowance->scope->run;
    const uint64_t limit = allowance->scope->env->options->memory;
    const size_t more = bytes - claim->bytes;
    claim->bytes = bytes;
    if (atomic_fetch_add(&allowance->claimed, more) + more <= limit)
        return 0;
    return FAIL(err, ENOMEM,
                "%s%s%s: its %s are held in memory, and need more than the limit of %" PRIu64
                " MiB; raise memory=",
                run->folder, run->directory[0] ? " in " : "", run->directory, allowance->what,
                limit >> 20);
}
