#include "analysis/efficiency/route.h"

size_t route_main_workers(const struct efficiency *efficiency, uint64_t *workers, size_t most)
{
    const int64_t shortest = (efficiency->end - efficiency->start) / 100;
    size_t count = 0;
    for (size_t i = 0; i < efficiency->path.drawn.count && count < most; i++) {
        const struct path_segment *segment = &efficiency->path.drawn.items[i];
        if (segment->end - segment->start >= shortest &&
            (!count || segment->worker != workers[count - 1]))
            workers[count++] = segment->worker;
    }
    return count;
}

double route_work(const struct efficiency *efficiency)
{
    double total = 0;
    for (size_t i = 0; i < efficiency->path.functions.count; i++)
        total += (double)efficiency->path.functions.items[i].ns;
    return total;
}
