#include "base/stamp/style.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/stamp/format.h"

#include <stdio.h>
#include <stdlib.h>

struct learner {
    const struct stamp_sample *sample;
    struct calendar calendar;
    int64_t modified;
    struct stamp_style style; /* so far */
};

static bool read_stamp(const struct learner *learner, size_t index, const struct stamp_style *style,
                       struct stamp *stamp)
{
    struct str text = learner->sample->items[index].text;
    return stamp_take(&text, style, ALL_STAMP_KINDS, stamp);
}

/* Whether most stamps of some file have a trait. In a few, it is the first word of the message. */
static bool prevails(const struct learner *learner, bool (*has)(const struct stamp *stamp))
{
    const struct stamp_sample *sample = learner->sample;
    ptrdiff_t lead = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct stamp stamp;
        lead += read_stamp(learner, i, &learner->style, &stamp) && has(&stamp) ? 1 : -1;
        if (i + 1 < sample->count && sample->items[i + 1].file == sample->items[i].file)
            continue;
        if (lead > 0)
            return true;
        lead = 0;
    }
    return false;
}

static bool names_zone(const struct stamp *stamp)
{
    return stamp_field(stamp, 'Z').size;
}

static bool has_date_last(const struct stamp *stamp)
{
    return stamp->date_last;
}

static int64_t seconds_apart(int64_t a, int64_t b)
{
    return llabs(a / SECOND - b / SECOND);
}

/* How far time moves in a style, in seconds. A step back counts more than one forward. */
static int64_t movement(const struct learner *learner, const struct stamp_style *style)
{
    const struct sampled_stamp *items = learner->sample->items;
    int64_t total = 0, start = NO_TIME, before = NO_TIME;
    for (size_t i = 0; i < learner->sample->count; i++) {
        struct stamp stamp;
        if (i && items[i].file != items[i - 1].file)
            before = NO_TIME;
        if (!read_stamp(learner, i, style, &stamp))
            continue;
        const int64_t from = before == NO_TIME ? start : before;
        const int64_t time = stamp_time(&stamp, &learner->calendar, from);
        if (start == NO_TIME)
            start = time;
        else
            total += seconds_apart(time, from) * (time < before ? 4 : 1);
        before = time;
    }
    return total;
}

/* One way to read the dates that have a certain separator. The least is the best. */
struct reading {
    enum date_order order;
    size_t misfits; /* stamps that cannot be read so */
    int64_t movement;
    enum {
        AT_MODIFICATION,
        IN_THE_PAST,
        IN_THE_FUTURE
    } when;
    struct stamp last;
    int64_t last_time;
};

static struct reading read_in_order(const struct learner *learner, enum date_separator separator,
                                    enum date_order order)
{
    struct stamp_style style = learner->style;
    style.orders[separator] = (uint8_t)order;
    struct reading reading = {order, .movement = movement(learner, &style)};
    for (size_t i = 0; i < learner->sample->count; i++) {
        struct stamp stamp;
        if (read_stamp(learner, i, &style, &stamp) && stamp.separator == separator) {
            reading.misfits += stamp.order != order;
            reading.last = stamp;
        }
    }
    reading.last_time = stamp_time(&reading.last, &learner->calendar, NO_TIME);
    const int64_t ahead =
        (reading.last_time / SECOND - learner->modified / SECOND) / (DAY / SECOND);
    reading.when = !ahead ? AT_MODIFICATION : ahead > 366 ? IN_THE_FUTURE : IN_THE_PAST;
    return reading;
}

/* By the stamps alone. */
static int compare_readings(const struct reading *a, const struct reading *b)
{
    return a->misfits != b->misfits ? COMPARE(a->misfits, b->misfits)
                                    : COMPARE(a->movement, b->movement);
}

/* Nobody writes 04.03.2025 for April, or 03-04 for it. */
static bool is_conventional(const struct stamp *stamp)
{
    if (stamp->kind == STAMP_YEARLESS)
        return stamp->separator == DATE_DASHED && stamp->order == ORDER_MDY;
    return stamp->order == ORDER_DMY &&
           (stamp_field(stamp, 'b').size ||
            (stamp->separator == DATE_DOTTED && stamp_field(stamp, 'Y').size));
}

static void doubt_order(struct stamp_doubts *doubts, const struct reading *chosen,
                        const struct reading *other)
{
    const size_t skipped = chosen->last.kind == STAMP_YEARLESS ? STR("2025-").size : 0;
    const struct stamp *stamp = &chosen->last;
    snprintf(doubts->order, sizeof doubts->order,
             "the date in '%.*s' is taken for %.*s, though it could be %.*s; for that, give "
             "-o 'stamp=%s'",
             STR_ARG(stamp->text), (int)(STR("2025-03-04").size - skipped),
             time_text(date_time(stamp->year, stamp->month, stamp->day)).text + skipped,
             (int)(STR("2025-03-04").size - skipped),
             time_text(date_time(other->last.year, other->last.month, other->last.day)).text +
                 skipped,
             stamp_format(&other->last, FOR_AN_OPTION).text);
}

/* `usual` is the order in which the first such date is read if nothing is known. */
static void learn_order(struct learner *learner, enum date_separator separator,
                        enum date_order usual, struct stamp_doubts *doubts)
{
    struct reading readings[DATE_ORDERS];
    const struct reading *best = &readings[usual];
    for (enum date_order order = ORDER_MDY; order < DATE_ORDERS; order++)
        readings[order] = read_in_order(learner, separator, order);
    for (const struct reading *r = readings + ORDER_MDY; r < readings + DATE_ORDERS; r++) {
        const int comparison = compare_readings(r, best);
        if (comparison < 0 ||
            (!comparison && r->when < best->when && !is_conventional(&best->last)))
            best = r;
    }
    learner->style.orders[separator] = (uint8_t)best->order;
    for (const struct reading *r = readings + ORDER_MDY; r < readings + DATE_ORDERS; r++)
        if (!compare_readings(r, best) && r->last_time != best->last_time &&
            !is_conventional(&best->last)) {
            doubt_order(doubts, best, r);
            return;
        }
}

/* `example` names a zone such as CST. Other stamps may show which one is meant. */
static void learn_zone_meaning(struct learner *learner, const struct stamp *example,
                               struct stamp_doubts *doubts)
{
    struct stamp_style style = learner->style;
    int64_t least = movement(learner, &style);
    for (style.zone_meaning = 1; style.zone_meaning <= ZONE_MEANINGS; style.zone_meaning++) {
        const int64_t moved = movement(learner, &style);
        if (moved < least) {
            least = moved;
            learner->style.zone_meaning = style.zone_meaning;
        }
    }
    struct str text = example->text;
    struct stamp stamp;
    stamp_take(&text, &learner->style, ALL_STAMP_KINDS, &stamp);
    const int east = (int)((example->ns - stamp.ns) / MINUTE);
    snprintf(
        doubts->zone, sizeof doubts->zone,
        "%.*s is the name of several zones, and is taken for UTC%c%02d:%02d%s; to say which it "
        "is, give -o zone=, as in zone=America/Chicago",
        STR_ARG(stamp_field(example, 'Z')), east < 0 ? '-' : '+', abs(east) / 60, abs(east) % 60,
        learner->style.zone_meaning ? ", which fits the other times best" : "");
}

struct stamp_style stamp_style_learn(const struct stamp_sample *sample, const char *format,
                                     const struct zone *zone, int64_t modified,
                                     struct stamp_doubts *doubts)
{
    struct learner learner = {sample, {zone, modified}, modified, stamp_style_open(format)};
    *doubts = (struct stamp_doubts){0};
    learner.style.zone_names = prevails(&learner, names_zone);
    learner.style.date_last = prevails(&learner, has_date_last);
    struct stamp ambiguous = {STAMP_NONE};
    for (size_t i = 0; i < sample->count; i++) {
        struct stamp stamp;
        if (!read_stamp(&learner, i, &learner.style, &stamp))
            continue;
        if (stamp.separator != DATE_CLEAR && learner.style.orders[stamp.separator] == ORDER_USUAL)
            learn_order(&learner, stamp.separator, stamp.order, doubts);
        if (stamp.ambiguous_zone)
            ambiguous = stamp;
    }
    if (ambiguous.kind && !(zone && zone->count))
        learn_zone_meaning(&learner, &ambiguous, doubts);
    return learner.style;
}

uint64_t stamp_style_hash(uint64_t seed, const struct stamp_style *style)
{
    const uint8_t rest[] = {style->zone_names, style->zone_meaning, style->date_last};
    seed = hash_bytes(hash_bytes(seed, style->orders, sizeof style->orders), rest, sizeof rest);
    return hash_text(seed, style->format ? style->format : "");
}
