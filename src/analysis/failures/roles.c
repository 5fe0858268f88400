#include "analysis/failures/roles.h"

#include "analysis/failures/roster.h"
#include "base/hash.h"

#include <stdlib.h>

struct grouping {
    struct error_groups *groups;
    const struct roster *roster;
    const struct selection *selection;
    int64_t from, to;
    struct map stated; /* the texts that are listed as the causes of ranks without a word */
    struct map known;  /* a signature and a role, to an index + 1 */
    bool failed;
};

static void add(struct grouping *grouping, const struct incident *error, enum error_role role,
                uint32_t rank)
{
    struct error_groups *groups = grouping->groups;
    if (!selection_has_rank(grouping->selection, rank) ||
        (error->time != NO_TIME && (error->time < grouping->from || error->time >= grouping->to)))
        return;
    uint64_t *at = map_put(&grouping->known, hash_u64(error->signature, role));
    if (at && !*at &&
        ARRAY_PUSH(groups,
                   (struct error_group){role, {0}, error->time, error->text, groups->count}))
        *at = groups->count;
    grouping->failed |=
        !at || !*at ||
        (rank != LAUNCHER_RANK && !ranges_add(&groups->items[*at - 1].ranks, rank, rank));
}

static enum error_role role_in_rank(const struct roster_rank *rank,
                                    const struct shared_error *error)
{
    const bool decisive = rank->error.kind && rank->error.signature == error->incident.signature;
    if (rank->outcome == RANK_CRASHED && decisive)
        return ROLE_CAUSE;
    if (!rank->error.kind || (error->place == PLACE_EARLIER && !decisive))
        return ROLE_SURVIVED;
    const bool harmless = incident_is_own(&rank->error) && rank->outcome != RANK_VICTIM &&
                          rank->outcome != RANK_CRASHED;
    return harmless ? ROLE_SURVIVED : ROLE_CONSEQUENCE;
}

static enum error_role role_in_launcher(const struct roster *roster,
                                        const struct shared_error *error)
{
    const struct incident *incident = &error->incident;
    if (!incident_is_own(incident))
        return ROLE_CONSEQUENCE;
    if (roster->unlabelled.kind && incident->signature == roster->unlabelled.signature)
        return ROLE_CAUSE;
    return incident->fatal || error->place == PLACE_LATER ? ROLE_CONSEQUENCE : ROLE_SURVIVED;
}

static void add_shared(struct grouping *grouping, const struct shared_error *error)
{
    const bool listed = map_find(&grouping->stated, hash_text(0, error->incident.text));
    for (size_t i = 0; i < error->ranks.count; i++) {
        const struct range range = error->ranks.items[i];
        for (uint64_t number = range.first; number <= range.last; number++) {
            const struct roster_rank *rank = roster_find(grouping->roster, (uint32_t)number);
            if (rank || !listed)
                add(grouping, &error->incident,
                    rank ? role_in_rank(rank, error) : role_in_launcher(grouping->roster, error),
                    (uint32_t)number);
        }
    }
}

/* A rank that died without a word has only the launcher's. */
static void add_stated(struct grouping *grouping, const struct roster_rank *rank)
{
    if (rank->outcome < RANK_CRASHED ||
        (rank->outcome == RANK_CRASHED && rank->erred && rank->error.kind))
        return;
    const struct statement *exit = rank->exit;
    struct incident error = rank->outcome == RANK_CRASHED ? rank->error : (struct incident){0};
    if (!error.kind)
        error =
            (struct incident){.signature = hash_u64(0, (uint64_t)exit->status), .text = exit->text};
    error.time = exit->time;
    grouping->failed |= !map_put(&grouping->stated, hash_text(0, error.text));
    add(grouping, &error, ROLE_CAUSE, rank->rank);
}

static int by_role_and_time(const void *left, const void *right)
{
    const struct error_group *a = left, *b = right;
    if (a->role != b->role)
        return COMPARE(a->role, b->role);
    if (!a->ranks.count != !b->ranks.count)
        return a->ranks.count ? -1 : 1;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

int error_groups_find(struct error_groups *groups, const struct log_report *report,
                      const struct selection *selection, struct error *err)
{
    struct roster roster = {0};
    struct grouping grouping = {groups, &roster, selection};
    selection_window(selection, report->log->start, &grouping.from, &grouping.to);
    const int result =
        roster_build(&roster, &(struct testimony){report, INT64_MIN, INT64_MAX}, 1, err);
    for (size_t i = 0; result == 0 && i < roster.ranks.count; i++)
        add_stated(&grouping, &roster.ranks.items[i]);
    for (size_t i = 0; result == 0 && i < report->errors.count; i++)
        add_shared(&grouping, &report->errors.items[i]);
    array_sort(groups->items, groups->count, sizeof *groups->items, by_role_and_time);
    map_release(&grouping.stated);
    map_release(&grouping.known);
    roster_release(&roster);
    return result == 0 && grouping.failed ? FAIL_MEMORY(err) : result;
}

void error_groups_release(struct error_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        ranges_release(&groups->items[i].ranks);
    free(groups->items);
}
