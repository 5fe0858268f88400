#include "model/profile/tally.h"

#include <math.h>

void tally_join(struct tally *tally, struct tally more)
{
    if (more.count <= 0)
        return;
    if (tally->count <= 0) {
        *tally = more;
        return;
    }
    /* Chan's update: a sum of squares would lose a small spread around a large mean. */
    const double count = tally->count + more.count, step = more.mean - tally->mean;
    tally->squares += more.squares + step * step * tally->count * more.count / count;
    tally->mean += step * more.count / count;
    tally->min = fmin(tally->min, more.min);
    tally->max = fmax(tally->max, more.max);
    tally->count = count;
}

double tally_deviation(const struct tally *tally)
{
    return tally->count > 0 ? sqrt(tally->squares / tally->count) : NAN;
}
