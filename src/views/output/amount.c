#include "views/output/amount.h"

#include "base/escape.h"

#include <math.h>

/* Trailing zeros stay and units are ASCII, so that the amounts of a column line up. */
static struct human print_amount(double value, const char *unit)
{
    const double size = fabs(value);
    const char *space = *unit ? " " : "";
    if (!(size < 1e9) || (size < 0.9995 && size > 0))
        return human_printf("%.3g%s%s", value, space, unit);
    if (size == 0 || (!*unit && value == floor(value)))
        return human_printf("%.0f", value);
    const int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
    return human_printf("%.*f%s%s", decimals, value, space, unit);
}

struct human amount_of_count(double count)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t at = 0;
    if (fabs(count) >= 100000)
        for (; at + 1 < COUNT_OF(prefixes) && fabs(count) >= 999.5; at++)
            count /= 1000;
    return print_amount(count, prefixes[at]);
}

struct human amount_of(const struct metric *metric, double value)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    if (metric_seconds(metric) == 0)
        return amount_of_count(value);
    value *= metric_seconds(metric);
    size_t at = 0;
    for (; at + 1 < COUNT_OF(units) && fabs(value) < 0.9995; at++)
        value *= 1000;
    return print_amount(value, units[at]);
}

void name_within(struct buf *out, struct str name, size_t width)
{
    size_t end = 0, kept = 0;
    for (size_t count = 0; end < name.size && count < width; count++) {
        if (count + 3 == width)
            kept = end;
        const size_t size = utf8_size(str_from(name, end));
        end += MAX(size, 1);
    }
    escape_plain(out, (struct str){name.data, end < name.size ? kept : end});
    if (end < name.size)
        buf_text(out, "...");
}

void metric_title(struct buf *out, const struct metric *metric)
{
    escape_plain(out, metric->name);
    if (*metric->unit && metric_seconds(metric) == 0) {
        buf_text(out, ", in ");
        escape_plain(out, str_of(metric->unit));
    }
}
