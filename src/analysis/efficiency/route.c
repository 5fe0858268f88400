#include "analysis/efficiency/route.h"

size_t route_main_workers(const struct efficiency *efficiency, uint64_t *workers, size_t most)
{
    const int64_t shortest = (efficiency->end - efficiency->start) / 100;
    size_t count = 0;
    for (size_t i = 0; i < efficiency->drawn.count && count < most; i++) {
        const struct leg *leg = &efficiency->drawn.items[i];
        if (leg->end - leg->start >= shortest && (!count || leg->worker != workers[count - 1]))
            workers[count++] = leg->worker;
    }
    return count;
}

double route_work(const struct efficiency *efficiency)
{
    double total = 0;
    for (size_t i = 0; i < efficiency->functions.count; i++)
        total += (double)efficiency->functions.items[i].ns;
    return total;
}
