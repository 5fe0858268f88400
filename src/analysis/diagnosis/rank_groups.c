#include "analysis/diagnosis/rank_groups.h"

#include "base/hash.h"
#include "base/map.h"

#include <stdlib.h>

struct fates {
    struct rank_fate *items;
    size_t count, capacity;
};

/* What says most about a rank comes first. */
static int by_rank(const void *left, const void *right)
{
    const struct rank_fate *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->fate != b->fate ? COMPARE(b->fate, a->fate)
                              : strcmp(a->place ? a->place : "", b->place ? b->place : "");
}

static int by_blame(const void *left, const void *right)
{
    const struct rank_group *a = left, *b = right;
    return a->at_fault != b->at_fault ? COMPARE(b->at_fault, a->at_fault)
                                      : COMPARE(a->ranks.items[0].first, b->ranks.items[0].first);
}

static bool gather(struct fates *all, const struct diagnosis *diagnosis, size_t job)
{
    for (size_t i = 0; i < diagnosis->runs.count; i++) {
        const struct diagnosed_run *run = &diagnosis->runs.items[i];
        for (size_t j = 0; run->job == job && j < run->evidence.fates.count; j++)
            if (!ARRAY_PUSH(all, run->evidence.fates.items[j]))
                return false;
    }
    array_sort(all->items, all->count, sizeof *all->items, by_rank);
    return true;
}

/* `places` leads from what a group's ranks share to its index + 1. */
static bool add_rank(struct rank_groups *groups, struct map *places, struct rank_fate fate,
                     bool at_fault)
{
    uint64_t *at =
        map_put(places, hash_text(fate.fate * 2 + at_fault, fate.place ? fate.place : ""));
    if (at && !*at && ARRAY_PUSH(groups, (struct rank_group){{0}, at_fault, fate.fate, fate.place}))
        *at = groups->count;
    groups->highest_rank = fate.rank;
    return at && *at && ranges_add(&groups->items[*at - 1].ranks, fate.rank, fate.rank);
}

int rank_groups_find(struct rank_groups *groups, const struct diagnosis *diagnosis,
                     const struct conclusion *conclusion, struct error *err)
{
    const struct diagnosed_run *source = conclusion_source(conclusion);
    struct fates all = {0};
    struct map places = {0};
    bool enough = !source || gather(&all, diagnosis, source->job);
    for (size_t i = 0; enough && i < all.count;) {
        struct rank_fate fate = all.items[i];
        for (; i < all.count && all.items[i].rank == fate.rank; i++)
            fate.place = fate.place ? fate.place : all.items[i].place;
        enough =
            add_rank(groups, &places, fate, ranges_contain(&conclusion->finding.ranks, fate.rank));
    }
    free(all.items);
    map_release(&places);
    if (!enough)
        return FAIL_MEMORY(err);
    array_sort(groups->items, groups->count, sizeof *groups->items, by_blame);
    return 0;
}

void rank_groups_release(struct rank_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        ranges_release(&groups->items[i].ranks);
    free(groups->items);
}
