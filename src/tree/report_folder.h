/* report/index.html, for every run with a trace or a profile. */
#ifndef RANKFS_TREE_REPORT_FOLDER_H
#define RANKFS_TREE_REPORT_FOLDER_H

#include "tree/family.h"

/* report/, for a family to splice in. The page shows whatever models the family has. */
extern const struct entry report_entries[];

#endif
