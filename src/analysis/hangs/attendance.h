/* One collective of a history, over all members of its group. */
#ifndef RANKFS_ANALYSIS_HANGS_ATTENDANCE_H
#define RANKFS_ANALYSIS_HANGS_ATTENDANCE_H

#include "model/history/history.h"

enum collective_state {
    COLLECTIVE_UNMATCHED,  /* the group's members number their collectives differently */
    COLLECTIVE_MISMATCH,   /* they called different things */
    COLLECTIVE_MISSING,    /* some are not known to have entered it */
    COLLECTIVE_UNFINISHED, /* all have entered it, and some have not finished */
    COLLECTIVE_ENTERED,    /* all have entered it, and the recorder knows no more */
    COLLECTIVE_COMPLETED
};

/* A zeroed one is empty. It can be used for one collective after another. */
struct attendance {
    enum collective_state state;
    /* What most members called, or in a tie the lowest rank; NULL if nobody recorded it. */
    const struct signature *usual;
    const struct signature *odd; /* what the first of `different` called, or NULL */
    struct ranges entered, missing;
    struct ranges alike, different; /* those that recorded `usual`, and something else */
    bool passed;                    /* all who recorded it are known to have gone on */
    struct map votes;               /* private */
};

/* False if memory is out. */
bool take_attendance(struct attendance *attendance, const struct history *history,
                     const struct history_group *group, uint64_t sequence);
void attendance_release(struct attendance *attendance);

/* Sets `sequence` to the group's first collective in which members differ, or to 0. */
bool find_first_mismatch(const struct history *history, const struct history_group *group,
                         uint64_t *sequence);

/* The same, or else to the first that a member has not entered or finished; and takes its
 * attendance. */
bool find_first_trouble(struct attendance *attendance, const struct history *history,
                        const struct history_group *group, uint64_t *sequence);

const char *collective_state_name(enum collective_state state);

#endif
