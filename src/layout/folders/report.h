/* report/index.html, for every run with a trace or a profile. */
#ifndef RANKFS_LAYOUT_FOLDERS_REPORT_H
#define RANKFS_LAYOUT_FOLDERS_REPORT_H

#include "layout/run_type.h"

/* report/, for a run type to splice in. The page shows whatever models the run type has. */
extern const struct entry report_entries[];

#endif
