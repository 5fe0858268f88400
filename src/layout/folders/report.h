/* report/index.html, for every run with a trace or a profile. */
#ifndef RANKFS_LAYOUT_FOLDERS_REPORT_H
#define RANKFS_LAYOUT_FOLDERS_REPORT_H

#include "layout/entry.h"

/* The page shows whatever models the run has. */
extern const struct entry report_entries[];

#endif
