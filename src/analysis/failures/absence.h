/*
 * Finds the ranks that the others waited for, in a job in which no rank failed by itself.
 *
 * A launcher stops all ranks once the first has timed out, so a rank without a timeout of its own
 * may have been waiting too. It is named only if it is the only one, or if its log shows that it
 * was behind: its last line is one that the waiting ranks have got past.
 */
#ifndef RANKFS_ANALYSIS_FAILURES_ABSENCE_H
#define RANKFS_ANALYSIS_FAILURES_ABSENCE_H

#include "analysis/failures/roster.h"

/* The first that applies is given. */
enum absence_reason {
    ABSENCE_ACCUSED,    /* a waiting rank's error names them */
    ABSENCE_UNENQUEUED, /* by the watchdog, they never called what the others wait in */
    ABSENCE_ONLY,       /* all others waited */
    ABSENCE_BEHIND,
    ABSENCE_ELSEWHERE,    /* all others end with the same line, and they with another */
    ABSENCE_OTHER_CALL,   /* by the watchdog, they called something else than most */
    ABSENCE_EARLIER_CALL, /* by the watchdog, they are still in a collective that most have left */
    ABSENCE_OTHER_PLACE,  /* by the tracebacks, it alone called another collective */
    ABSENCE_UNCLEAR       /* any of `ranks` may be it; there may be none */
};

/* A zeroed one is empty. */
struct absence {
    enum absence_reason reason;
    struct ranges ranks;
    struct ranges waiting;
    bool lasting; /* it is more than the moment by which the ranks of a working job differ */
    const struct watchdog *awaited; /* the collective that most of those wait in; may be NULL */
    const struct watchdog *odd;     /* that of `ranks`, if they wait in another one; or NULL */
};

/* False if memory is out. Release `absence` either way. */
bool absence_find(struct absence *absence, const struct roster *roster);
void absence_release(struct absence *absence);

#endif
