/* The tables that only an HPCToolkit run has. */
#ifndef RANKFS_VIEWS_HPCTOOLKIT_VIEWS_H
#define RANKFS_VIEWS_HPCTOOLKIT_VIEWS_H

#include "formats/hpctoolkit/profile/profile.h"
#include "model/table.h"

table_function hpc_workers_table, hpc_modules_table, hpc_formulas_table;

#endif
