#include "formats/cilk/match.h"

#include <stdlib.h>

/* Of one worker, in the current pedigree. */
struct match_tally {
    size_t orphans, steals; /* its Orphaned, and the Steals from it */
    size_t orphans_settled, steals_settled;
    size_t lent;         /* its Orphaned that went to Steals from others */
    size_t first_orphan; /* where in `lines` */
    uint32_t first_line;
};

int cilk_matcher_init(struct cilk_matcher *matcher, uint32_t worker_count, struct error *err)
{
    *matcher = (struct cilk_matcher){.worker_count = worker_count};
    matcher->tallies = array_new(worker_count, sizeof *matcher->tallies);
    const bool ok = matcher->tallies && ARRAY_RESERVE(&matcher->involved, worker_count) &&
                    ARRAY_RESERVE(&matcher->owners, worker_count);
    return ok ? 0 : FAIL_MEMORY(err);
}

void cilk_matcher_release(struct cilk_matcher *matcher)
{
    free(matcher->tallies);
    free(matcher->involved.items);
    free(matcher->owners.items);
    scratch_release(&matcher->lines);
}

static struct match_tally *involve(struct cilk_matcher *matcher, uint32_t worker)
{
    struct match_tally *tally = &matcher->tallies[worker];
    if (!tally->orphans && !tally->steals)
        matcher->involved.items[matcher->involved.count++] = worker;
    return tally;
}

int cilk_match_count(struct cilk_matcher *matcher, const struct cilk_record *record,
                     struct error *err)
{
    matcher->steals += record->type == CILK_STEAL;
    if (record->type == CILK_STEAL && record->victim < matcher->worker_count) {
        struct match_tally *victim = involve(matcher, record->victim);
        matcher->at_victims += victim->steals++ < victim->orphans;
    }
    if (record->type != CILK_ORPHANED)
        return 0;
    struct match_tally *own = involve(matcher, record->worker);
    matcher->at_victims += own->orphans < own->steals;
    if (own->orphans++)
        return scratch_add(&matcher->lines, &record->line, sizeof record->line, err);
    own->first_line = record->line;
    own->first_orphan = scratch_size(&matcher->lines) / sizeof record->line;
    matcher->owners.items[matcher->owners.count++] = record->worker;
    return 0;
}

/* A worker's first Orphaned is mostly its only one, and is not in `lines`. */
static int pair(const struct cilk_matcher *matcher, struct cilk_record *steal, uint32_t worker,
                size_t nth, struct error *err)
{
    const struct match_tally *tally = &matcher->tallies[worker];
    steal->orphan_worker = worker;
    steal->orphan_line = tally->first_line;
    return nth ? scratch_read(&matcher->lines, &steal->orphan_line, sizeof steal->orphan_line,
                              (tally->first_orphan + nth - 1) * sizeof steal->orphan_line, err)
               : 0;
}

static int settle_steal(struct cilk_matcher *matcher, struct cilk_record *steal, struct error *err)
{
    if (steal->victim < matcher->worker_count && matcher->tallies[steal->victim].orphans) {
        struct match_tally *victim = &matcher->tallies[steal->victim];
        steal->victim_line = victim->first_line;
        if (victim->steals_settled < victim->orphans)
            return pair(matcher, steal, steal->victim, victim->steals_settled++, err);
    }
    for (; matcher->next_owner < matcher->owners.count; matcher->next_owner++) {
        const uint32_t owner = matcher->owners.items[matcher->next_owner];
        struct match_tally *tally = &matcher->tallies[owner];
        if (tally->steals + tally->lent < tally->orphans)
            return pair(matcher, steal, owner, tally->steals + tally->lent++, err);
    }
    return 0;
}

int cilk_match_settle(struct cilk_matcher *matcher, struct cilk_record *record, struct error *err)
{
    if (record->type == CILK_STEAL)
        return settle_steal(matcher, record, err);
    if (record->type == CILK_ORPHANED) {
        struct match_tally *own = &matcher->tallies[record->worker];
        const size_t nth = own->orphans_settled++;
        /* The runtime marks the victim's first Orphaned, even if another Steal has marked it. */
        record->matched = nth == 0 && own->steals;
        record->paired =
            nth < own->steals || matcher->spare_orphans++ < matcher->steals - matcher->at_victims;
    }
    return 0;
}

void cilk_match_reset(struct cilk_matcher *matcher)
{
    matcher->repeated += matcher->steals > 1;
    while (matcher->involved.count)
        matcher->tallies[matcher->involved.items[--matcher->involved.count]] =
            (struct match_tally){0};
    scratch_clear(&matcher->lines);
    matcher->owners.count = matcher->next_owner = 0;
    matcher->steals = matcher->at_victims = matcher->spare_orphans = 0;
}
