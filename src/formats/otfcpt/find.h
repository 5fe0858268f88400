/* Finds OTF-CPT's reports: files named PREFIX-PxT.txt, and job outputs that end in a report. */
#ifndef RANKFS_FORMATS_OTFCPT_FIND_H
#define RANKFS_FORMATS_OTFCPT_FIND_H

#include "run/finder.h"

struct otfcpt_name {
    struct str prefix;
    uint64_t processes, threads; /* `threads` is rank 0's own count */
};

/* False if the name is not like PREFIX-PxT.txt. */
bool otfcpt_parse_name(const char *name, struct otfcpt_name *parsed);

int otfcpt_find(struct finder *finder, struct error *err);

#endif
