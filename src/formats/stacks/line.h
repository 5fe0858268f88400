/* A line of folded stacks: the frames from the outermost on, and a count. "main;solve;sweep 12" */
#ifndef RANKFS_FORMATS_STACKS_LINE_H
#define RANKFS_FORMATS_STACKS_LINE_H

#include "model/profile/function_table.h"

struct folded_line {
    struct str frames; /* empty for a sample without a stack */
    double count;
};

/* A blank line or a comment. */
bool folded_line_is_empty(struct str text);

/* `text` has no line end. */
bool folded_line_parse(struct str text, struct folded_line *line);

/* Whether the start of a file reads as folded stacks, and not as a log or a table. */
bool looks_folded(struct str head);

/* It borrows from `frame`. py-spy's "step (train.py:12)" has a file and a line. */
struct function_spec function_of_frame(struct str frame);

#endif
