/* Reads a file of CSV, TSV or JSON lines. A line that is no row is a problem, and is left out. */
#ifndef RANKFS_FORMATS_TABLES_PARSE_H
#define RANKFS_FORMATS_TABLES_PARSE_H

#include "formats/tables/rows.h"

int table_file_parse(struct files *files, const struct input *input, struct row_writer *rows,
                     struct error *err);

#endif
