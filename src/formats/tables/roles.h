/* What a column's name says about it. */
#ifndef RANKFS_FORMATS_TABLES_ROLES_H
#define RANKFS_FORMATS_TABLES_ROLES_H

#include "model/series.h"

/* 0 if it is no name for that; else the higher the surer. */
unsigned step_name_score(struct str name);
unsigned clock_name_score(struct str name);

bool names_rank(struct str name);

/* For a column that is neither the step nor the clock. */
struct series_column column_of_name(struct str name);

#endif
