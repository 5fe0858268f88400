#include "views/human.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>

/* `units` ends with NULL, and each is `base` times the one before. */
static struct human scaled(double value, double base, const char *const *units)
{
    for (; fabs(value) >= 999.5 && units[1]; units++)
        value /= base;
    const int whole = fabs(value) >= 999.5 && fabs(value) < 1e9;
    struct human human;
    const locale_t before = uselocale(c_locale());
    snprintf(human.text, sizeof human.text, whole ? "%.0f%s" : "%.3g%s", value, *units);
    uselocale(before);
    return human;
}

struct human human_count(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", NULL};
    return scaled(count, 1000, units);
}

struct human human_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    return scaled(bytes, 1024, units);
}

struct human human_seconds(double seconds)
{
    static const char *const units[] = {" ns", " \u00b5s", " ms", " s", NULL};
    return seconds == 0 ? (struct human){"0 s"} : scaled(seconds * 1e9, 1000, units);
}
