/*
 * Finds the Orphaned of each Steal among the records of one pedigree. Those come in the order of
 * workers and lines, twice, so that they need not be in memory together:
 *
 *     cilk_match_count for each; cilk_match_settle for each; cilk_match_reset
 *
 * The nth Steal from a victim gets that victim's nth Orphaned. A child that was itself stolen from
 * ends on another worker, so the Steals that are left then get the Orphaned that are left, in
 * order.
 */
#ifndef RANKFS_FORMATS_CILK_MATCH_H
#define RANKFS_FORMATS_CILK_MATCH_H

#include "base/scratch.h"
#include "formats/cilk/record.h"

struct cilk_matcher {
    size_t repeated; /* how many pedigrees so far were stolen more than once */

    /* Private: */
    uint32_t worker_count;
    struct match_tally *tallies; /* by worker */
    ARRAY(uint32_t) involved;    /* the workers whose tallies are not zero */
    ARRAY(uint32_t) owners;      /* those that have an Orphaned, in order */
    struct scratch lines;        /* of their further Orphaned */
    size_t steals, at_victims; /* how many there are, and how many the victim has an Orphaned for */
    size_t spare_orphans;      /* settled so far, of those that no Steal finds at its victim */
    size_t next_owner;         /* where to look for one of those */
};

int cilk_matcher_init(struct cilk_matcher *matcher, uint32_t worker_count, struct error *err);
void cilk_matcher_release(struct cilk_matcher *matcher); /* also after a failed init */

int cilk_match_count(struct cilk_matcher *matcher, const struct cilk_record *record,
                     struct error *err);
int cilk_match_settle(struct cilk_matcher *matcher, struct cilk_record *record, struct error *err);
void cilk_match_reset(struct cilk_matcher *matcher);

#endif
