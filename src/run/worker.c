#include "run/worker.h"

#include "base/array.h"

#include <stdio.h>

struct worker_name worker_name(struct worker worker)
{
    struct worker_name name;
    char thread[12] = "", twin[12] = "";
    if (worker.thread != NO_THREAD)
        snprintf(thread, sizeof thread, "t%u", worker.thread);
    if (worker.twin)
        snprintf(twin, sizeof twin, "-%u", worker.twin + 1);
    snprintf(name.text, sizeof name.text, "%u%s%s", worker.rank, thread, twin);
    return name;
}

int worker_compare(struct worker a, struct worker b)
{
    if (a.rank != b.rank)
        return COMPARE(a.rank, b.rank);
    return a.thread != b.thread ? COMPARE(a.thread, b.thread) : COMPARE(a.twin, b.twin);
}
