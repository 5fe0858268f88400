/*
 * Every chain of useful work that may yet prove to be the critical path. Each link is some work of
 * one worker, and points to the link before it, so the chains form a tree. Links are appended to a
 * scratch file, and memory holds only their offsets. Once the winner is known, one backward sweep
 * over that file follows it.
 */
#ifndef RANKFS_ANALYSIS_WAITS_CRITICAL_PATH_H
#define RANKFS_ANALYSIS_WAITS_CRITICAL_PATH_H

#include "analysis/efficiency/efficiency.h"
#include "base/scratch.h"

enum {
    MOST_SHARES = 12
};

/* Work that is not yet in a link. A zeroed one is empty. */
struct stint {
    int64_t start, end;
    unsigned count;
    uint32_t names[MOST_SHARES]; /* the innermost calls, or STRTAB_NONE */
    int64_t ns[MOST_SHARES];
};

/* False, with the stint unchanged, if it has no room for another name. */
static inline bool stint_add(struct stint *stint, uint32_t name, int64_t start, int64_t end)
{
    unsigned at = 0;
    while (at < stint->count && stint->names[at] != name)
        at++;
    if (at == MOST_SHARES)
        return false;
    if (at == stint->count) {
        if (stint->count++ == 0)
            stint->start = start;
        stint->names[at] = name;
        stint->ns[at] = 0;
    }
    stint->ns[at] += end - start;
    stint->end = end;
    return true;
}

/* Empties the stint into a link behind `*link`, which is 0 for none, and sets `*link` to it. */
int trail_extend(struct scratch *trail, uint64_t *link, size_t worker, struct stint *stint,
                 struct error *err);

/*
 * Fills in the legs, the drawn route, the functions and each worker's share, from the chain that
 * ends with `link`. The result's workers must be there already.
 */
int trail_follow(const struct scratch *trail, uint64_t link, struct efficiency *result,
                 struct error *err);

#endif
