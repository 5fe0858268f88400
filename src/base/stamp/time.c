/* From a stamp's fields to its time. */
#include "base/stamp/stamp.h"

#include "base/array.h"

#include <assert.h>

#define MEAN_YEAR (31556952 * SECOND)
#define LAST_TIME ((LAST_YEAR - FIRST_YEAR) * MEAN_YEAR)

struct str stamp_field(const struct stamp *stamp, char code)
{
    for (unsigned i = 0; i < stamp->field_count; i++)
        if (stamp->fields[i].code == code)
            return (struct str){stamp->text.data + stamp->fields[i].at, stamp->fields[i].size};
    return STR("");
}

/* For a stamp without a year. Both times are on the stamp's own clock. */
static int64_t time_near(const struct stamp *stamp, int64_t near)
{
    if (stamp->kind == STAMP_CLOCK) {
        const int64_t least = near - LONGEST_STEP_BACK;
        return least + ((stamp->ns - least) % DAY + DAY) % DAY;
    }
    const int year = FIRST_YEAR + (int)(near / MEAN_YEAR);
    const int64_t time = date_time(year, stamp->month, stamp->day) + stamp->ns;
    const int years_off = (time - near > HALF_YEAR) - (near - time > HALF_YEAR);
    return years_off ? date_time(year - years_off, stamp->month, stamp->day) + stamp->ns : time;
}

int64_t stamp_time(const struct stamp *stamp, const struct calendar *calendar, int64_t before)
{
    assert(stamp->kind != STAMP_NONE);
    const struct zone *zone = calendar->zone;
    const bool local = !stamp->zoned && zone && zone->count;
    int64_t time;
    if (stamp_has_year(stamp)) {
        time = date_time(stamp->year, stamp->month, stamp->day) + stamp->ns;
    } else {
        const int64_t near = MIN(MAX(before == NO_TIME ? calendar->anchor : before, 0), LAST_TIME);
        time = time_near(stamp, local ? near + zone_offset(zone, near) : near);
    }
    return local ? zone_to_utc(zone, time, before) : time;
}
