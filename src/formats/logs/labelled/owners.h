/*
 * Which rank a labelled line is of. That takes all lines of the run: "[default3]:" is rank 11 if
 * any line of its node has "[default1]:[rank9]:", and " 1: " is a node if torchrun writes there.
 */
#ifndef RANKFS_FORMATS_LOGS_LABELLED_OWNERS_H
#define RANKFS_FORMATS_LOGS_LABELLED_OWNERS_H

#include "base/map.h"
#include "formats/logs/labelled/label.h"

/* A zeroed one has seen no line. */
struct owners {
    struct label_census census;
    uint64_t form;     /* of the tasks' labels */
    struct map bases;  /* a node, to the global rank of its local rank 0 */
    struct map nested; /* has the forms whose tasks are nodes */
    uint32_t per_node;
    bool mixed;  /* some local ranks stand for ranks of several nodes */
    bool failed; /* memory ran out; sticky */
};

/* `file` is the number of the node that the line's file is of; NO_RANK for a file of all nodes. */
void owners_learn(struct owners *owners, struct str line, const struct line_labels *labels,
                  uint32_t file);
void owners_settle(struct owners *owners);

/* After owners_settle. LAUNCHER_RANK for a line that is no rank's, or not surely any one's. */
uint32_t owner_of(const struct owners *owners, const struct line_labels *labels, uint32_t file,
                  enum rank_basis *basis);

void owners_release(struct owners *owners);

#endif
