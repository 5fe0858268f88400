#include "base/stamp/dates.h"

struct part {
    int value;
    size_t digits; /* 0 for a month's name */
};

struct date {
    struct part parts[3];
    unsigned count;
    char separator; /* the first */
    bool named;
};

static bool take_part(struct stamp_reader *in, struct date *date)
{
    struct part *part = &date->parts[date->count++];
    part->digits = digits_ahead(in, 0);
    if (part->digits == 3 || part->digits > 4)
        return false;
    if (part->digits) {
        part->value = (int)pass_number(in, 0, part->digits);
        return true;
    }
    part->value = date->named ? 0 : take_month_name(in);
    date->named = true;
    return part->value;
}

/* Numbers have the same one byte between them. Around a name, "4. Mar 2025" and "Mar  4, 2025" do.
 */
static bool take_separator(struct stamp_reader *in, struct date *date)
{
    const char first = peek(in, 0);
    size_t size = first == '-' || first == '/' || first == '.' || first == ',' || first == '_';
    const size_t most = size + 2;
    while (size < most && peek(in, size) == ' ')
        size++;
    if (date->named || is_letter(peek(in, size))) {
        in->at += size;
        return true;
    }
    in->at++;
    if (date->count > 1)
        return first == date->separator;
    date->separator = first;
    return first == '-' || first == '/' || first == '.' ||
           (date->parts[0].digits == 4 && (first == ':' || first == '_' || first == ' '));
}

/* Whether the parts make a date in this order. If so, it becomes the stamp's. */
static bool read_in_order(struct stamp *stamp, const struct date *date, enum date_order order)
{
    static const struct {
        uint8_t year, month, day;
    } places[] = {[ORDER_MDY] = {2, 0, 1}, [ORDER_DMY] = {2, 1, 0}, [ORDER_YMD] = {0, 1, 2}};
    const bool has_year = date->count == 3;
    if (order == ORDER_YMD && !has_year)
        return false;
    const struct part year = has_year ? date->parts[places[order].year] : (struct part){2000, 4};
    const struct part month = date->parts[places[order].month],
                      day = date->parts[places[order].day];
    const int full = year.digits == 2 ? full_year(year.value) : year.value;
    if (year.digits < 2 || month.digits > 2 || !day.digits || day.digits > 2 ||
        !is_date(full, month.value, day.value))
        return false;
    stamp->kind = has_year ? STAMP_DATED : STAMP_YEARLESS;
    stamp->year = full;
    stamp->month = month.value;
    stamp->day = day.value;
    stamp->order = order;
    struct stamp_field *fields = stamp->fields + stamp->field_count - date->count;
    if (has_year)
        fields[places[order].year].code = year.digits == 2 ? 'y' : 'Y';
    if (month.digits)
        fields[places[order].month].code = 'm';
    fields[places[order].day].code = 'd';
    return true;
}

static enum date_separator separator_of(const struct date *date)
{
    const struct part *parts = date->parts;
    if (parts[0].digits == 4 ||
        (date->named && (date->count == 2 || parts[1].digits || parts[2].digits == 4)))
        return DATE_CLEAR;
    if (date->separator == '/')
        return DATE_SLASHED;
    return date->separator == '.' ? DATE_DOTTED : DATE_DASHED;
}

/* The likeliest first. */
static const uint8_t *usual_orders(const struct date *date)
{
    static const uint8_t month_first[] = {ORDER_MDY, ORDER_YMD, ORDER_DMY};
    static const uint8_t day_first[] = {ORDER_DMY, ORDER_YMD, ORDER_MDY};
    static const uint8_t year_first[] = {ORDER_YMD, ORDER_MDY, ORDER_DMY};
    if (date->named || (date->separator == '.' && date->count == 3))
        return day_first;
    return date->separator == '/' && date->parts[0].digits != 4 ? month_first : year_first;
}

/* In "Mar  4 09:15:02", 09 is no year. In "04/Mar/25:09:15:02", 25 is one. */
static bool is_at_clock(const struct stamp_reader *in)
{
    const size_t hour = peek(in, 1) == ':' ? 1 : 2;
    return peek(in, hour) == ':' && peek(in, hour + 3) == ':' &&
           !(peek(in, hour + 6) == ':' && digits_ahead(in, hour + 7) == 2);
}

static void take_any_third_part(struct stamp_reader *in, struct date *date)
{
    const size_t at = in->at;
    const bool named = date->named;
    if (take_separator(in, date) && !is_at_clock(in) && take_part(in, date))
        return;
    in->at = at;
    date->count = 2;
    date->named = named;
}

bool take_date(struct stamp_reader *in)
{
    struct date date = {0};
    if (!take_part(in, &date) || !take_separator(in, &date) || !take_part(in, &date))
        return false;
    take_any_third_part(in, &date);
    /* "1/10" counts steps. */
    if (date.count == 2 && !date.named && (date.parts[0].digits != 2 || date.parts[1].digits != 2))
        return false;
    struct stamp *stamp = in->stamp;
    stamp->separator = separator_of(&date);
    const enum date_order learnt = in->style->orders[stamp->separator];
    if (learnt != ORDER_USUAL && read_in_order(stamp, &date, learnt))
        return true;
    const uint8_t *orders = usual_orders(&date);
    for (size_t i = 0; i < DATE_ORDERS - 1; i++)
        if (read_in_order(stamp, &date, orders[i]))
            return true;
    return false;
}

bool take_packed_date(struct stamp_reader *in, size_t size)
{
    struct stamp *stamp = in->stamp;
    stamp->kind = size > 4 ? STAMP_DATED : STAMP_YEARLESS;
    if (size == 8)
        stamp->year = (int)pass_number(in, 'Y', 4);
    else if (size == 6)
        stamp->year = full_year((int)pass_number(in, 'y', 2));
    else if (size != 3 && size != 4)
        return false;
    stamp->month = (int)pass_number(in, 'm', size == 3 ? 1 : 2);
    stamp->day = (int)pass_number(in, 'd', 2);
    return is_date(stamp->year, stamp->month, stamp->day);
}
