#include "model/profile/number_set.h"

#include <stdlib.h>

static bool is_empty(struct range range)
{
    return range.first > range.last;
}

bool number_set_add(struct number_set *set, uint32_t number)
{
    if (!set->many) {
        const struct range only = is_empty(set->only) ? (struct range){number, number} : set->only;
        if (number + UINT64_C(1) >= only.first && number <= only.last + UINT64_C(1)) {
            set->only = (struct range){MIN(only.first, number), MAX(only.last, number)};
            return true;
        }
        set->many = calloc(1, sizeof *set->many);
        if (!set->many || !ranges_add(set->many, only.first, only.last))
            return false;
    }
    return ranges_add(set->many, number, number);
}

struct ranges number_set_ranges(struct number_set *set)
{
    return set->many ? *set->many : (struct ranges){&set->only, !is_empty(set->only)};
}

size_t number_set_cost(const struct number_set *set)
{
    return set->many ? sizeof *set->many + set->many->capacity * sizeof(struct range) : 0;
}

void number_set_release(struct number_set *set)
{
    if (set->many)
        ranges_release(set->many);
    free(set->many);
    *set = NO_NUMBERS;
}
