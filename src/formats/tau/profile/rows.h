/*
 * The rows of one thread's profile in one metric, whichever file they came from.
 *
 * TAU gives each timer a flat row and, if asked, a row for each call path "a => b => c". The flat
 * rows are the functions' figures. The paths make the tree, and what no path covers hangs from its
 * root.
 */
#ifndef RANKFS_FORMATS_TAU_PROFILE_ROWS_H
#define RANKFS_FORMATS_TAU_PROFILE_ROWS_H

#include "model/profile/worker_profile.h"

struct tau_row {
    struct str name, groups;
    double calls, exclusive, inclusive;
};

/* A zeroed one, with `profile` and `metric` set, is empty. Lack of memory fails the profile. */
struct tau_rows {
    struct worker_profile *profile;
    uint32_t metric;

    /* Private: */
    ARRAY(struct tau_timer) timers;
    ARRAY(struct tau_path) paths;
    struct buf path_names;
    struct strtab names; /* of timers; made only if there are paths */
    ARRAY(uint32_t) timer_of_name, steps;
};

/* Declares a metric, with the unit that its name implies. */
uint32_t tau_metric(struct worker_profile *profile, struct str name);

void tau_rows_add(struct tau_rows *rows, struct tau_row row);

/* Builds the tree, and releases the rows. */
void tau_rows_finish(struct tau_rows *rows);

/* Takes `count` numbers and no more from `text`. False unless all are there and in range. */
bool tau_numbers(struct str text, double *numbers, size_t count);

/* Adds a user event from TAU's five numbers: count, max, min, mean and sum of squares. */
void tau_user_event(struct worker_profile *profile, struct str name,
                    const double numbers[static 5]);

#endif
