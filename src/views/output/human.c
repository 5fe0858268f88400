#include "views/output/human.h"

#include "base/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

struct human human_printf(const char *format, ...)
{
    struct human human;
    const locale_t before = uselocale(c_locale());
    va_list args;
    va_start(args, format);
    vsnprintf(human.text, sizeof human.text, format, args);
    va_end(args);
    uselocale(before);
    return human;
}

/* `units` ends with NULL, and each is `base` times the one before. */
static struct human scaled(double value, double base, const char *const *units)
{
    for (; fabs(value) >= 999.5 && units[1]; units++)
        value /= base;
    const int whole = fabs(value) >= 999.5 && fabs(value) < 1e9;
    return human_printf(whole ? "%.0f%s" : "%.3g%s", value, *units);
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
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    return seconds == 0 ? (struct human){"0 s"} : scaled(seconds * 1e9, 1000, units);
}

struct human human_percent(double fraction)
{
    return human_printf("%.1f%%", fraction * 100);
}

enum grade human_grade(double efficiency)
{
    return efficiency >= 0.8 ? GRADE_GOOD : efficiency >= 0.6 ? GRADE_FAIR : GRADE_POOR;
}
