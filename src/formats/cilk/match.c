#include "formats/cilk/recording.h"

#include <stdlib.h>

/* The records of one pedigree, by worker and line. */
struct group {
    struct cilk_record *const *records;
    size_t count;
};

/* A worker's Orphaned records in the current group. Zero for one that has none. */
struct orphans {
    struct cilk_record *first;
    size_t next; /* where in the group to look for one that is not yet paired */
};

/* Pairs the Steal with the next free Orphaned from `*next` on; only its victim's, if so asked. */
static void pair(struct group group, struct cilk_record *steal, size_t *next, bool at_victim)
{
    for (; *next < group.count; ++*next) {
        struct cilk_record *record = group.records[*next];
        if (at_victim && record->worker != steal->victim)
            return;
        if (record->type == CILK_ORPHANED && !record->paired) {
            record->paired = true;
            steal->orphan = record;
            return;
        }
    }
}

static void match_group(struct cilk_recording *recording, struct group group,
                        struct orphans *orphans)
{
    for (size_t i = group.count; i--;)
        if (group.records[i]->type == CILK_ORPHANED)
            orphans[group.records[i]->worker] = (struct orphans){group.records[i], i};

    /* The runtime marks the victim's first Orphaned, even if another Steal has marked it. */
    size_t steals = 0;
    for (size_t i = 0; i < group.count; i++) {
        struct cilk_record *steal = group.records[i];
        if (steal->type != CILK_STEAL)
            continue;
        steals++;
        if (steal->victim >= recording->log_count || !orphans[steal->victim].first)
            continue;
        orphans[steal->victim].first->matched = true;
        steal->victim_line = orphans[steal->victim].first->line;
        pair(group, steal, &orphans[steal->victim].next, true);
    }
    recording->repeated += steals > 1;

    /* A child that was itself stolen from ends on another worker. */
    for (size_t i = 0, next = 0; i < group.count; i++) {
        struct cilk_record *record = group.records[i];
        if (record->type == CILK_STEAL && !record->orphan)
            pair(group, record, &next, false);
        orphans[record->worker].first = NULL;
    }
}

int cilk_match(struct cilk_recording *recording, struct error *err)
{
    struct orphans *orphans = array_new(recording->log_count, sizeof *orphans);
    if (!orphans)
        return FAIL_MEMORY(err);
    struct cilk_record *const *order = recording->order;
    for (size_t first = 0, end; first < recording->record_count; first = end) {
        for (end = first + 1; end < recording->record_count; end++)
            if (strcmp(order[end]->key, order[first]->key) != 0)
                break;
        match_group(recording, (struct group){order + first, end - first}, orphans);
    }
    free(orphans);
    return 0;
}
