/*
 * Derives the other aspects of a trace (model/trace.h) from the recorded one. Each rank is a part
 * of one spool (index/parts.h), which depends on that rank's files alone:
 *
 *     names.h        what PyTorch's categories, names and args mean
 *     slices.h       the recorded calls, each with both its ends
 *     operations.h   the rank's steps, and its collectives, sends and receives
 *     sweep.h        the slices to one stack for each thread
 *     device.h       with a GPU, those and its kernels to the rank's progress
 *     writer.h       either to events, with the waits and the operations
 *
 * What depends on other ranks is worked out in memory, and filled in as the events are decoded:
 *
 *     match.h        which operations belong together; groups.h finds the groups without a name
 *     caveats.h      how far that can be trusted
 */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_DERIVE_H
#define RANKFS_FORMATS_CHROME_DERIVE_DERIVE_H

#include "model/trace.h"

/* The `aspect` of every Chrome trace's trace_ops. */
const struct trace *chrome_aspect(const struct scope *scope, enum trace_aspect aspect,
                                  struct error *err);

#endif
