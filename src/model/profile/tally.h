/* Count, extremes, mean and spread of a series of values, which can be joined with another's. */
#ifndef RANKFS_MODEL_PROFILE_TALLY_H
#define RANKFS_MODEL_PROFILE_TALLY_H

/* A zeroed one is empty. */
struct tally {
    double count, min, max, mean;
    double squares; /* the sum of the squared distances from the mean */
};

void tally_join(struct tally *tally, struct tally more);

double tally_deviation(const struct tally *tally); /* of the population; NaN if it is empty */

#endif
