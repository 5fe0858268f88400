/*
 * The workers' CSV files. Columns go by name: the merged header is the union of the workers', and
 * a row is rearranged to fit it.
 */
#ifndef RANKFS_FORMATS_SUPERPMI_CSV_H
#define RANKFS_FORMATS_SUPERPMI_CSV_H

#include "base/csv.h"
#include "base/lines.h"
#include "formats/superpmi/files.h"

enum {
    SPMI_MOST_COLUMNS = 4096
};

/* Gives at most `most` cells, with their quotes, and counts all. 0 if a quote is left open. */
size_t spmi_split(struct str row, struct str *cells, size_t most);

/* A cell without the blanks around it, and with quotes only if it needs them. */
struct str spmi_plain_cell(struct str cell);

/* The merged header of the files with this role. Whatever is wrong with them is reported later. */
int spmi_columns_gather(struct strtab *columns, struct files *files,
                        const struct spmi_worker_list *worker_list, enum spmi_role role,
                        struct error *err);

/* Appends the header with its line end; nothing if there are no columns. */
void spmi_columns_format(const struct strtab *columns, struct buf *out);

/* Reads one worker's file. Zero it, then set the first five. Not thread-safe. */
struct spmi_csv {
    const struct strtab *columns;
    struct problems *problems;
    const struct input *input;
    size_t needed; /* how many of the first cells the caller looks at */
    bool crashed;  /* so a last row without a line end may have lost digits */

    /* The current row: */
    struct str row;    /* as it goes under the merged header */
    struct str *cells; /* by merged column; at least those needed */
    struct lines lines;
    bool cut;               /* the file ends in the middle of a line */
    ARRAY(uint32_t) places; /* the merged column of each of the file's own */

    /* Private: */
    bool rearranged;
    bool unread; /* the current line is a row that has not been given out */
    struct buf text;
};

int spmi_csv_open(struct spmi_csv *csv, struct files *files, struct error *err);
/* 1 with a whole row, or 0 at the end. Other rows become problems. */
int spmi_csv_next(struct spmi_csv *csv, struct error *err);
void spmi_csv_close(struct spmi_csv *csv); /* also after a failed open */

#endif
