/* The files of a run as one series. Each is parsed alone, into a part of a spool. */
#ifndef RANKFS_FORMATS_TABLES_SERIES_H
#define RANKFS_FORMATS_TABLES_SERIES_H

#include "model/series.h"
#include "run/run.h"

/* An input's role is the rank that its name gives it. These say what that is worth. */
enum {
    TRAIT_RANKS_LABELLED = TRAIT_OWN,
    TRAIT_RANKS_ASSIGNED = TRAIT_OWN << 1
};

const struct series *tables_series(const struct scope *scope, struct error *err);

#endif
