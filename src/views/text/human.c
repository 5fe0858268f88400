#include "views/text/human.h"

#include "base/escape.h"
#include "base/number.h"

#include <inttypes.h>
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

/* Each list of suffixes begins with the smallest, and ends with NULL. */
static const char *const counts[] = {"", "k", "M", "G", "T", "P", NULL};
static const char *const aligned_counts[] = {"", " k", " M", " G", " T", " P", " E", NULL};
static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
static const char *const times[] = {" ns", " us", " ms", " s", NULL};

static struct human digits(double value, const char *suffix, bool aligned)
{
    const double size = fabs(value);
    if (!(size < 1e9) || (size > 0 && size < 0.9995) || (!aligned && size < 999.5))
        return human_printf("%.3g%s", value, suffix);
    if (size == 0 || (!*suffix && value == floor(value)))
        return human_printf("%.0f", value);
    return human_printf("%.*f%s", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value, suffix);
}

static struct human scale_up(double value, double step, const char *const *suffix, bool aligned)
{
    for (; fabs(value) >= 999.5 && suffix[1]; suffix++)
        value /= step;
    return digits(value, *suffix, aligned);
}

static struct human aligned_seconds(double value)
{
    const char *const *suffix = &times[COUNT_OF(times) - 2];
    for (; fabs(value) < 0.9995 && suffix > times; suffix--)
        value *= 1000;
    return digits(value, *suffix, true);
}

struct human human_number(struct unit unit, double value)
{
    if (unit.factor != 0)
        value *= unit.factor;
    switch (unit.kind) {
    case UNIT_BYTES:
        return scale_up(value, 1024, sizes, unit.aligned);
    case UNIT_SECONDS:
        if (unit.aligned)
            return aligned_seconds(value);
        return value == 0 ? (struct human){"0 s"} : scale_up(value * 1e9, 1000, times, false);
    case UNIT_SHARE:
        return human_printf("%.1f%%", value * 100);
    default:
        if (unit.aligned && fabs(value) < 100000)
            return digits(value, "", true);
        return scale_up(value, 1000, unit.aligned ? aligned_counts : counts, unit.aligned);
    }
}

struct unit metric_unit(const struct metric *metric)
{
    const double seconds = metric_seconds(metric);
    return (struct unit){seconds != 0 ? UNIT_SECONDS : UNIT_COUNT, true, seconds};
}

struct human human_count(double count)
{
    return human_number((struct unit){UNIT_COUNT}, count);
}

struct human human_bytes(double bytes)
{
    return human_number((struct unit){UNIT_BYTES}, bytes);
}

struct human human_seconds(double seconds)
{
    return human_number((struct unit){UNIT_SECONDS}, seconds);
}

struct human human_percent(double fraction)
{
    return human_number((struct unit){UNIT_SHARE}, fraction);
}

struct human human_amount(const struct metric *metric, double value)
{
    return human_number(metric_unit(metric), value);
}

struct human human_cell(const struct cell *cell, struct unit unit)
{
    switch (cell->type) {
    case COLUMN_U64:
        return human_printf("%" PRIu64, cell->u64);
    case COLUMN_I64:
        return human_printf("%" PRId64, cell->i64);
    case COLUMN_BOOL:
        return human_printf("%s", cell->truth ? "yes" : "no");
    default:
        return human_number(unit, cell->real);
    }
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

void ranks_heading(struct buf *out, const struct ranges *ranks, const struct ranges *threads)
{
    buf_printf(out, "Rank%s ", plural(ranges_size(ranks)));
    ranges_format(ranks, out);
    if (threads && threads->count) {
        buf_printf(out, ", thread%s ", plural(ranges_size(threads)));
        ranges_format(threads, out);
    }
    buf_text(out, ": ");
}

void metric_title(struct buf *out, const struct metric *metric)
{
    escape_plain(out, metric->name);
    if (*metric->unit && metric_seconds(metric) == 0) {
        buf_text(out, ", in ");
        escape_plain(out, str_of(metric->unit));
    }
}
