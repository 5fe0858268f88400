#include "model/history/history.h"

#include "model/history/record.h"

#include <stdlib.h>

const struct signature *history_signature(const struct history *history,
                                          const struct history_member *member, uint64_t sequence)
{
    if (!member->first || sequence < member->first || sequence > member->entered)
        return NULL;
    uint32_t id;
    memcpy(&id, member->packed_signatures + (sequence - member->first) * sizeof id, sizeof id);
    return id == NO_SIGNATURE ? NULL : &history->signatures.items[id];
}

uint32_t history_find_rank(const struct history *history, uint32_t rank)
{
    size_t at;
    BISECT(at, history->ranks.count, history->ranks.items[at].rank < rank);
    const bool found = at < history->ranks.count && history->ranks.items[at].rank == rank;
    return found ? (uint32_t)at : NO_PEER;
}

#define COST_OF(array) ((array).capacity * sizeof *(array).items)

size_t history_cost(const struct history *history)
{
    return COST_OF(history->ranks) + COST_OF(history->groups) + COST_OF(history->members) +
           COST_OF(history->spans) + COST_OF(history->transfers) + COST_OF(history->signatures) +
           (history->group_ids.capacity + history->signature_ids.capacity) *
               sizeof(struct map_slot) +
           history->ranges_cost + strtab_cost(&history->texts);
}

void history_release(struct history *history)
{
    for (size_t i = 0; i < history->groups.count; i++) {
        ranges_release(&history->groups.items[i].ranks);
        ranges_release(&history->groups.items[i].unrecorded);
    }
    free(history->ranks.items);
    free(history->groups.items);
    free(history->members.items);
    free(history->spans.items);
    free(history->transfers.items);
    free(history->signatures.items);
    ranges_release(&history->unrecorded);
    ranges_release(&history->outdated);
    ranges_release(&history->named);
    problems_release(&history->problems);
    strtab_release(&history->texts);
    map_release(&history->group_ids);
    map_release(&history->signature_ids);
    *history = (struct history){0};
}
