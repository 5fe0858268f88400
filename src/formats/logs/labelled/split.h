/*
 * Splits the files of a run in which several ranks' lines are mixed: into a spool, with a stream
 * for each rank and one for the launcher of each file.
 *
 * Lines without a stamp keep their place in the file where that is all there is to go by: those of
 * the launcher, and those of the ranks if these write next to no stamps. Such lines lie a
 * nanosecond apart, from the last stamp before them on.
 */
#ifndef RANKFS_FORMATS_LOGS_LABELLED_SPLIT_H
#define RANKFS_FORMATS_LOGS_LABELLED_SPLIT_H

#include "formats/logs/lines/syntax.h"

/*
 * Fills the empty `streams`, and gives the empty log its problems and a worker for each stream,
 * in their order: with a rank, its basis and an input. Release `streams` even on failure.
 */
int split_labelled(struct streams *streams, struct log *log, const struct scope *scope,
                   const struct log_syntax *syntax, struct error *err);

#endif
