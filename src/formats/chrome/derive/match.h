/*
 * Finds which operations of different ranks belong together. The recordings need not begin or end
 * at the same operation, so they cannot just be counted off.
 *
 * A collective is known by its group and its "Seq"; without that, by its group, its step and its
 * place among the group's in that step. A message is known likewise by its two ends. An operation
 * is matched only if every traced member has it under the same name and, where the group is a
 * guess, at the same time. So an odd one costs no more than the rest of its step.
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_MATCH_H
#define RANKFS_FORMATS_CHROME_DERIVE_MATCH_H

#include "formats/chrome/derive/job.h"

/* Marks the operations, and gives `trace` its communicators. False without memory. */
bool match_operations(struct job *job, struct trace *trace);

/*
 * Turns the bare links (writer.h) among a rank's events, from `first` on, into the records of
 * collectives and messages. Those of unmatched operations are dropped.
 */
void match_fill_in(const struct job_rank *rank, struct events *events, size_t first);

/* Of all that this adds to the events. */
uint64_t match_hash(const struct job_rank *rank);

#endif
