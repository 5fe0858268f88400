/*
 * A program of its own, which base/zone.c starts. It reads a setting of TZ from its first passed
 * descriptor, and writes each struct zone_change that the C library knows there to its second.
 */
#include "base/date.h"
#include "base/io.h"
#include "base/spawn.h"
#include "base/zone.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PROBE_SECONDS = 6 * 24 * 3600 /* no offset has lasted less than a week */
};

static int64_t local_offset(time_t time)
{
    struct tm fields;
    return localtime_r(&time, &fields) ? fields.tm_gmtoff * SECOND : 0;
}

/* Finds each, to the second. */
static size_t list_changes(struct zone_change changes[MOST_ZONE_CHANGES])
{
    const time_t end = date_time(LAST_YEAR, 1, 1) / SECOND;
    int64_t offset = local_offset(0);
    size_t count = 0;
    changes[count++] = (struct zone_change){0, offset};
    for (time_t time = 0; time < end && count < MOST_ZONE_CHANGES;) {
        time_t same = time;
        time += PROBE_SECONDS;
        if (local_offset(time) == offset)
            continue;
        while (time - same > 1) {
            const time_t middle = same + (time - same) / 2;
            *(local_offset(middle) == offset ? &same : &time) = middle;
        }
        offset = local_offset(time);
        changes[count++] = (struct zone_change){time * SECOND, offset};
    }
    return count;
}

int main(void)
{
    static char setting[PATH_MAX + 1];
    static struct zone_change changes[MOST_ZONE_CHANGES];
    if (pread(FIRST_PASSED_FD, setting, PATH_MAX, 0) <= 0 || setenv("TZ", setting, true) < 0)
        return EXIT_FAILURE;
    tzset();
    const size_t size = list_changes(changes) * sizeof *changes;
    return write_at(FIRST_PASSED_FD + 1, changes, size, 0) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
