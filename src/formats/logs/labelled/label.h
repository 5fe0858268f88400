/*
 * The labels that say whose a line is, in a file that several ranks write to.
 *
 *      1: [default3]:[rank11]: Traceback (most recent call last):
 *     |task|local    |global
 */
#ifndef RANKFS_FORMATS_LOGS_LABELLED_LABEL_H
#define RANKFS_FORMATS_LOGS_LABELLED_LABEL_H

#include "model/log.h"

enum label_trust {
    LABEL_FOREIGN, /* a number in a form that lines/prefix.h does not know */
    LABEL_BARE,    /* srun's or MPICH's, which could also count steps */
    LABEL_WORDED,  /* foreign too, but a word says that it is a rank */
    LABEL_TAG,     /* Open MPI's */
    LABEL_NAMED    /* a name with a number, as in "worker-3 | "; or a field such as "rank=3" */
};

/* Numbers are NO_RANK where the line has none. */
struct line_labels {
    uint32_t task; /* of the outer launcher: a rank, or a node if torchrun runs there */
    uint64_t form; /* the same for all tasks of one launcher, and not 0 */
    enum label_trust trust;
    size_t size; /* of the task's label; 0 if that is a field within the line */
    uint32_t local, global;
};

struct line_labels labels_of(struct str line);

enum {
    MOST_LABEL_FORMS = 16
};

/* Tells from many lines whether their tasks' labels are that. Zero it at first. */
struct label_census {
    uint64_t lines;
    bool has_inner; /* local or global */
    struct form_count {
        uint64_t form, lines;
        enum label_trust trust;
        uint32_t least, most, last;
        bool repeats, falls;
    } forms[MOST_LABEL_FORMS];
};

void census_add(struct label_census *census, const struct line_labels *labels);

/*
 * Says that the lines were the two ends of a file with so many times as many. With thousands of
 * ranks no label may come twice in those, but it must if the file has more lines than labels.
 */
void census_scale(struct label_census *census, uint64_t factor);

/* The form of the tasks' labels; 0 if the lines have none. */
uint64_t census_form(const struct label_census *census);

#endif
