/*
 * Splits a row of CSV into cells, in place. A library such as libcsv copies each cell, and cannot
 * start again at the next line after a stray quote.
 */
#ifndef RANKFS_BASE_CSV_H
#define RANKFS_BASE_CSV_H

#include "base/buf.h"

/* As a separator: any run of blanks and tabs. */
#define CSV_BLANKS ' '

struct csv_line {
    struct str rest;
    char separator;
    bool ended;
    bool open_quote; /* the last cell's quote is never closed */
};

/* Takes the next cell, with its blanks and quotes. False at the end. */
bool csv_take_cell(struct csv_line *line, struct str *cell);

/* A cell without the blanks and quotes around it. Those inside it stay doubled. */
struct str csv_unwrap(struct str cell);

/* Appends the same with each quote once. */
void csv_decode(struct str cell, struct buf *out);

#endif
