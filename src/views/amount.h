/* A profile's figures for people. */
#ifndef RANKFS_VIEWS_AMOUNT_H
#define RANKFS_VIEWS_AMOUNT_H

#include "model/profile.h"

struct amount {
    char text[32]; /* plain ASCII */
};

/* About three digits: a time in the unit that fits, as "12.3 ms", and the rest as "4.56 G". */
struct amount amount_of(const struct metric *metric, double value);

#endif
