#include "run/selection.h"

#include "base/date.h"
#include "base/hash.h"
#include "base/number.h"

/* Takes ".123" as that fraction of `unit` nanoseconds, rounded up to a whole one. */
static int64_t take_fraction(struct str *text, int64_t unit)
{
    if (text->size < 2 || text->data[0] != '.' || !is_digit(text->data[1]))
        return 0;
    size_t end = 1;
    while (end < text->size && is_digit(text->data[end]))
        end++;
    int64_t ns = 0;
    for (size_t i = end - 1; i > 0; i--)
        ns = (ns + (text->data[i] - '0') * unit + 9) / 10;
    *text = str_from(*text, end);
    return ns;
}

static bool parse_duration(struct str text, int64_t *ns)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},     {"us", 1000},  {"ms", MILLISECOND},
                 {"s", SECOND}, {"m", MINUTE}, {"h", HOUR}};
    uint64_t whole;
    if (!str_take_u64(&text, &whole))
        return false;
    *ns = 0;
    if (whole == 0 && text.size == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        struct str rest = text;
        const int64_t fraction = take_fraction(&rest, units[i].ns);
        if (str_is(rest, units[i].name))
            return !__builtin_mul_overflow(whole, units[i].ns, ns) &&
                   !__builtin_add_overflow(*ns, fraction, ns);
    }
    return false;
}

static bool take_digits(struct str *text, const char *before, size_t count, int most, int *value)
{
    struct str rest = *text;
    uint64_t number;
    if (!str_take(&rest, before) || rest.size < count ||
        !str_to_u64((struct str){rest.data, count}, &number) || number > (uint64_t)most)
        return false;
    *value = (int)number;
    *text = str_from(rest, count);
    return true;
}

static bool parse_date(struct str text, const struct zone *zone, int64_t *ns)
{
    int year, month, day;
    if (!take_digits(&text, "", 4, 2261, &year) || !take_digits(&text, "-", 2, 12, &month) ||
        !take_digits(&text, "-", 2, 31, &day) || year < 1679 || month == 0)
        return false;
    int hour = 0, minute = 0, second = 0;
    int64_t fraction = 0;
    int east = 0;
    bool zoned = false;
    if (take_digits(&text, str_starts(text, " ") ? " " : "T", 2, 23, &hour)) {
        if (take_digits(&text, ":", 2, 59, &minute) && take_digits(&text, ":", 2, 59, &second))
            fraction = take_fraction(&text, SECOND);
        zoned = zone_take(&text, &east);
    }
    const int64_t midnight = date_time(year, month, day);
    *ns = midnight + hour * HOUR + minute * MINUTE + (second - east) * SECOND + fraction;
    if (!zoned)
        *ns = zone_to_utc(zone, *ns, INT64_MIN);
    return text.size == 0 && day > 0 && midnight < date_time(year, month + 1, 1);
}

static bool parse_moment(struct str text, const struct zone *zone, struct moment *moment)
{
    *moment = (struct moment){MOMENT_OPEN, 0};
    if (text.size == 0)
        return true;
    moment->kind = parse_duration(text, &moment->ns) ? MOMENT_RELATIVE : MOMENT_ABSOLUTE;
    return moment->kind == MOMENT_RELATIVE || parse_date(text, zone, &moment->ns);
}

static int set_time(struct selection *selection, struct str value, const struct zone *zone,
                    struct error *err)
{
    struct moment *from = &selection->from, *to = &selection->to;
    const char *dots = str_find(value, "..");
    const size_t split = dots ? (size_t)(dots - value.data) : 0;
    if (!dots || !parse_moment((struct str){value.data, split}, zone, from) ||
        !parse_moment(str_from(value, split + 2), zone, to))
        return FAIL(err, EINVAL, "expected START..END in ns, us, ms, s, m or h, like 1.5s..2s");
    if (from->kind == to->kind && from->ns > to->ns)
        return FAIL(err, EINVAL, "the end is before the start");
    if (from->kind == MOMENT_ABSOLUTE || to->kind == MOMENT_ABSOLUTE)
        selection->given |= SELECT_DATES;
    return 0;
}

static int set_steps(struct selection *selection, struct str value, struct error *err)
{
    uint64_t first, last;
    const bool begun = str_take_u64(&value, &first);
    last = begun ? first : 0;
    if (!begun || (value.size && !(str_take(&value, "-") && str_to_u64(value, &last))) ||
        last > INT64_MAX)
        return FAIL(err, EINVAL, "expected a step or a range of steps, like 8 or 8-11");
    if (first > last)
        return FAIL(err, EINVAL, "the end is before the start");
    selection->first_step = (int64_t)first;
    selection->last_step = (int64_t)last;
    return 0;
}

static int set_value(struct selection *selection, enum selector selector, struct str value,
                     const struct zone *zone, struct error *err)
{
    switch (selector) {
    case SELECT_RANKS:
        return ranges_parse(&selection->ranks, value, err);
    case SELECT_STEP:
        return set_steps(selection, value, err);
    case SELECT_ORIGIN:
        return str_is(value, "zero") ? 0 : FAIL(err, EINVAL, "did you mean origin=zero?");
    case SELECT_CLOCK:
        return str_is(value, "sync") ? 0 : FAIL(err, EINVAL, "did you mean clock=sync?");
    case SELECT_CONTEXT:
        return str_to_u64(value, &selection->context) ? 0 : FAIL(err, EINVAL, "expected a number");
    case SELECT_AGAINST:
    case SELECT_BASE:
        if (value.size == 0 || value.size >= sizeof selection->against)
            return FAIL(err, EINVAL, "expected the name of another run");
        memcpy(selection->against, value.data, value.size);
        return 0;
    default:
        return set_time(selection, value, zone, err);
    }
}

static const struct {
    enum selector selector;
    const char *name, *example, *about;
} selectors[] = {
    {SELECT_RANKS, "ranks", "ranks=0-3,8", "only these ranks, with all their threads"},
    {SELECT_TIME, "time", "time=1.5s..2s",
     "from the run's start, end excluded; either may be left out; ns us ms s m h"},
    {SELECT_DATES, NULL, "time=2025-03-04T09:15..", "the same, by ISO 8601 times"},
    {SELECT_STEP, "step", "step=8-11", "only these steps, on every rank"},
    {SELECT_ORIGIN, "origin", "origin=zero", "tau.trc with its first record at time 0"},
    {SELECT_CLOCK, "clock", "clock=sync", "each rank's clock shifted to agree with the others"},
    {SELECT_CONTEXT, "context", "context=N", "all that was said about one method"},
    {SELECT_AGAINST, "against", "against=PREFIX", "how this recording differs from another"},
    {SELECT_BASE, "base", "base=PATH", "the run that the others are compared with, with + for /"},
};

int selection_add(struct selection *selection, struct str name, unsigned applicable,
                  const struct zone *zone, struct error *err)
{
    struct str value = name;
    struct nearest nearest = {.typed = str_take_until(&value, '=')};
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        const enum selector selector = selectors[i].selector;
        if (!selectors[i].name)
            continue;
        if (applicable & selector)
            nearest_offer(&nearest, str_of(selectors[i].name));
        if (!str_is(nearest.typed, selectors[i].name))
            continue;
        if (!(applicable & selector))
            return FAIL(err, ENOENT, "%s= does not apply to this run", selectors[i].name);
        if (selection->given & selector)
            return FAIL(err, ENOENT, "%s= is repeated", selectors[i].name);
        selection->given |= selector;
        if (set_value(selection, selector, value, zone, err) < 0)
            return FAIL(err, err->code == EINVAL ? ENOENT : err->code, "%.*s: %s", STR_ARG(name),
                        err->message);
        if (selection->given & SELECT_DATES & ~applicable)
            return FAIL(err, ENOENT, "%.*s: only logs take dates; count from the run's start",
                        STR_ARG(name));
        return 0;
    }
    if (!nearest.best[0])
        return FAIL(err, ENOENT, "this run has no selectors");
    return FAIL(err, ENOENT, "unknown selector '%.*s='; did you mean '%s='?",
                STR_ARG(nearest.typed), nearest.best);
}

/* The first tick that is not before the moment. */
static int64_t place_moment(struct moment moment, int64_t start, int64_t tick, int64_t open)
{
    if (moment.kind == MOMENT_OPEN)
        return open;
    const int64_t ticks = moment.ns / tick + (moment.ns % tick > 0);
    return moment.kind == MOMENT_RELATIVE ? add_saturating(start, ticks) : ticks;
}

void selection_ticks(const struct selection *selection, int64_t start, int64_t tick, int64_t *from,
                     int64_t *to)
{
    *from = place_moment(selection->from, start, tick, INT64_MIN);
    *to = MAX(place_moment(selection->to, start, tick, INT64_MAX), *from);
}

void selection_window(const struct selection *selection, int64_t start, int64_t *from, int64_t *to)
{
    selection_ticks(selection, start, 1, from, to);
}

uint64_t selection_hash(const struct selection *selection)
{
    const int64_t numbers[] = {
        selection->given, selection->from.kind,        selection->from.ns,    selection->to.kind,
        selection->to.ns, (int64_t)selection->context, selection->first_step, selection->last_step};
    const uint64_t hash = hash_text(hash_bytes(0, numbers, sizeof numbers), selection->against);
    return hash_bytes(hash, selection->ranks.items, selection->ranks.count * sizeof(struct range));
}

void selectors_describe(unsigned wanted, struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        if (wanted & selectors[i].selector)
            buf_printf(out, "  %-24s %s\n", selectors[i].example, selectors[i].about);
}

bool selection_copy(struct selection *copy, const struct selection *selection)
{
    *copy = *selection;
    copy->ranks = (struct ranges){0};
    for (size_t i = 0; i < selection->ranks.count; i++)
        if (!ranges_add(&copy->ranks, selection->ranks.items[i].first,
                        selection->ranks.items[i].last))
            return false;
    return true;
}

void selection_release(struct selection *selection)
{
    ranges_release(&selection->ranks);
}
