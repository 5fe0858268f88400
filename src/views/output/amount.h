/* A profile's figures for people. */
#ifndef RANKFS_VIEWS_OUTPUT_AMOUNT_H
#define RANKFS_VIEWS_OUTPUT_AMOUNT_H

#include "model/profile/profile.h"
#include "views/output/human.h"

/* About three digits: a time in the unit that fits, as "12.3 ms", and the rest as "4.56 G". */
struct human amount_of(const struct metric *metric, double value);
struct human amount_of_count(double count);

/* Appends a name for a terminal, cut to `width` characters with "..." if it is longer. */
void name_within(struct buf *out, struct str name, size_t width);

/* Appends the metric's name, and its unit if amount_of does not show that. */
void metric_title(struct buf *out, const struct metric *metric);

#endif
