#include "formats/format.h"

#include <assert.h>

void dependencies_add(struct dependencies *dependencies, const struct input *input)
{
    dependencies->hash = input_hash(dependencies->hash, input);
    dependencies->changed = MAX(dependencies->changed, input->ctime);
    dependencies->visibility = visibility_intersect(dependencies->visibility, input->visibility);
}

void format_complete(struct found *run)
{
    run->traits |= run->format->traits;
    assert(!(run->traits & TRAIT_TRACE) || run->format->trace);
    assert(!(run->traits & TRAIT_PROFILE) || run->format->profile);
    assert(!(run->traits & TRAIT_LOG) || run->format->log);
    if (run->traits & TRAIT_TRACE)
        run->selectors |= SELECT_RANKS | SELECT_TIME | SELECT_CLOCK;
    if (run->traits & TRAIT_STEPS)
        run->selectors |= SELECT_STEP;
    if (run->traits & TRAIT_PROFILE)
        run->selectors |= SELECT_RANKS;
    if (run->traits & TRAIT_LOG)
        run->selectors |= SELECT_RANKS | SELECT_TIME | SELECT_DATES;
}
