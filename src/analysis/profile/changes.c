#include "analysis/profile/changes.h"

#include <math.h>

static double size_of(const struct change *change)
{
    return fabs(change->after - change->before);
}

static struct change largest_change(const struct compared_function *row, size_t columns)
{
    size_t next = 0;
    const double before = compared_value_in(row, 0, &next).busy;
    struct change largest = {row->function, 0, before, before};
    for (size_t column = 1; column < columns; column++) {
        const struct change change = {row->function, column, before,
                                      compared_value_in(row, column, &next).busy};
        if (size_of(&change) > size_of(&largest))
            largest = change;
    }
    return largest;
}

size_t changes_find(const struct compared_metric *metric,
                    struct change top[static MOST_CHANGES + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < metric->functions.count; i++) {
        const struct change change =
            largest_change(&metric->functions.items[i], metric->columns.count);
        if (!change.column || change.function->overlaps)
            continue;
        size_t at = count;
        for (; at > 0 && size_of(&change) > size_of(&top[at - 1]); at--)
            top[at] = top[at - 1];
        top[at] = change;
        count = MIN(count + 1, MOST_CHANGES);
    }
    return count;
}
