/* Tells, line by line, which parts of a log are errors and tracebacks. */
#ifndef RANKFS_FORMATS_LOGS_INCIDENT_H
#define RANKFS_FORMATS_LOGS_INCIDENT_H

#include "formats/logs/line.h"

/* For one file. Set `kinds` as in its calendar and zero the rest. */
struct incident {
    unsigned kinds;

    /* Private: */
    bool open;
    bool stamped;      /* its first line was */
    bool in_traceback; /* Python's, whose last line names the exception */
    bool in_signal;    /* Open MPI's report of a signal */
    bool after_stamp;  /* the file has had a stamped line */
    unsigned loose;    /* how many more lines belong to it just for having no stamp */
};

enum verdict {
    LINE_ORDINARY,
    LINE_BLANK, /* inside the incident only if that goes on */
    LINE_BEGINS_INCIDENT,
    LINE_CONTINUES_INCIDENT
};

/* Takes the file's next visible line (see line_visible). */
enum verdict incident_judge(struct incident *incident, struct str visible);

#endif
