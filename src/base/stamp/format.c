#include "base/stamp/format.h"

#include "base/stamp/fields.h"

enum {
    LONGEST_FORMAT = 100
};

/* Walks a format, and spells out the codes that stand for several. */
struct format_walk {
    const char *next, *resume;
};

/* The next byte to match, or the next code with `*is_code` set. 0 at the end. */
static char next_item(struct format_walk *walk, bool *is_code)
{
    static const char *const shorthands[] = {
        "F%Y-%m-%d", "T%H:%M:%S", "X%H:%M:%S",    "D%m/%d/%y",
        "x%m/%d/%y", "R%H:%M",    "r%I:%M:%S %p", "c%a %b %d %H:%M:%S %Y",
        "n ",        "t ",        "h%b",          "e%d",
        "k%H",       "l%I",       "P%p",          "N%f"};
    for (;;) {
        if (!*walk->next && walk->resume)
            *walk = (struct format_walk){walk->resume};
        *is_code = *walk->next == '%';
        if (!*is_code)
            return (char)(*walk->next ? *walk->next++ : 0);
        walk->next++;
        walk->next += strspn(walk->next, "-_0123456789EO:"); /* flags and widths change nothing */
        if (!*walk->next)
            return '?';
        const char code = *walk->next++;
        *is_code = code != '%';
        size_t i = 0;
        while (i < COUNT_OF(shorthands) && shorthands[i][0] != code)
            i++;
        if (i == COUNT_OF(shorthands))
            return code;
        *walk = (struct format_walk){shorthands[i] + 1, walk->next};
    }
}

int stamp_format_check(const char *format, struct error *err)
{
    if (strlen(format) > LONGEST_FORMAT)
        return FAIL(err, EINVAL, "a format may have %d bytes", LONGEST_FORMAT);
    char codes[MOST_STAMP_FIELDS + 1] = "";
    size_t count = 0;
    struct format_walk walk = {format};
    bool is_code;
    for (char item; (item = next_item(&walk, &is_code));) {
        if (!is_code)
            continue;
        if (!strchr("aAbBdfHIjmMpQsSyYzZ", item))
            return FAIL(err, EINVAL, "%%%c is not a code for a part of a time", item);
        if (strchr(codes, item) || (strchr("sQ", item) && strpbrk(codes, "sQ")) ||
            count == MOST_STAMP_FIELDS)
            return FAIL(err, EINVAL, "%%%c is one code too many", item);
        codes[count++] = item;
    }
    if (strpbrk(codes, "sQ") ? strpbrk(codes, "bBdHIjmMpSyY") != NULL
                             : !strpbrk(codes, "HI") || !strchr(codes, 'M'))
        return FAIL(err, EINVAL,
                    "expected either a clock, as in %%d/%%m/%%y %%H:%%M:%%S.%%f, or %%s");
    const bool has_day = strchr(codes, 'd'), has_month = strpbrk(codes, "mbB");
    if (has_day != has_month || (strpbrk(codes, "yY") && !has_day && !strchr(codes, 'j')) ||
        (strchr(codes, 'j') && !strpbrk(codes, "yY")))
        return FAIL(err, EINVAL, "a date needs a month and a day, or a year and %%j");
    return 0;
}

struct format_reader {
    struct stamp_reader in;
    int hour, day_of_year;
    bool twelve_hours, afternoon;
};

/* Up to `width` digits, which may be padded with a blank. */
static bool take_number(struct stamp_reader *in, char code, size_t width, int most, int *value)
{
    in->at += in->at && peek(in, 0) == ' ';
    const size_t size = MIN(digits_ahead(in, 0), width);
    *value = (int)pass_number(in, code, size);
    return size && *value <= most;
}

static bool add_number(struct stamp_reader *in, char code, int most, int64_t unit)
{
    int value;
    const bool found = take_number(in, code, 2, most, &value);
    in->stamp->ns += value * unit;
    return found;
}

/* More than ten digits are thousandths, or less, of a second. */
static bool take_count(struct stamp_reader *in)
{
    const size_t size = MIN(digits_ahead(in, 0), 10);
    const int64_t seconds = pass_number(in, 's', size);
    if (!size || seconds >= date_time(LAST_YEAR, 1, 1) / SECOND)
        return false;
    in->stamp->ns += seconds * SECOND;
    in->stamp->zoned = true;
    take_fraction(in);
    return true;
}

static bool take_milliseconds(struct stamp_reader *in)
{
    const size_t size = MIN(digits_ahead(in, 0), 13);
    const int64_t count = pass_number(in, 'Q', size);
    if (!size || count >= date_time(LAST_YEAR, 1, 1) / (SECOND / 1000))
        return false;
    in->stamp->ns = count * (SECOND / 1000);
    in->stamp->zoned = true;
    return true;
}

static bool take_code(struct format_reader *reader, char code)
{
    struct stamp_reader *in = &reader->in;
    struct stamp *stamp = in->stamp;
    switch (code) {
    case 'Y':
        return take_number(in, code, 4, LAST_YEAR, &stamp->year);
    case 'y':
        if (!take_number(in, code, 2, 99, &stamp->year))
            return false;
        stamp->year = full_year(stamp->year);
        return true;
    case 'm':
        return take_number(in, code, 2, 12, &stamp->month);
    case 'b':
    case 'B':
        stamp->month = take_month_name(in);
        return stamp->month;
    case 'd':
        return take_number(in, code, 2, 31, &stamp->day);
    case 'j':
        return take_number(in, code, 3, 366, &reader->day_of_year) && reader->day_of_year;
    case 'a':
    case 'A':
        return take_weekday(in);
    case 'H':
    case 'I':
        return take_number(in, code, 2, code == 'I' ? 12 : 23, &reader->hour);
    case 'M':
        return add_number(in, code, 59, MINUTE);
    case 'S':
        return add_number(in, code, 60, SECOND);
    case 's':
        return take_count(in);
    case 'Q':
        return take_milliseconds(in);
    case 'f':
        return stamp_field(stamp, 'f').size || take_fraction(in);
    case 'p':
        reader->twelve_hours = true;
        return take_meridiem(in, 0, &reader->afternoon);
    default:
        return take_zone(in, 0);
    }
}

/* A blank stands for any number of them, and a point also for a comma. */
static bool take_literal(struct stamp_reader *in, char literal)
{
    if (is_blank(literal)) {
        while (is_blank(peek(in, 0)))
            in->at++;
        return true;
    }
    const char found = peek(in, 0);
    in->at += found != 0;
    return found == literal || (literal == '.' && found == ',');
}

static enum stamp_kind kind_of(const struct stamp *stamp)
{
    if (stamp_field(stamp, 's').size || stamp_field(stamp, 'Q').size)
        return stamp->ns < 1000000000 * SECOND ? STAMP_ELAPSED : STAMP_EPOCH;
    if (stamp_field(stamp, 'Y').size || stamp_field(stamp, 'y').size)
        return STAMP_DATED;
    return stamp_field(stamp, 'd').size ? STAMP_YEARLESS : STAMP_CLOCK;
}

bool stamp_take_as(struct str *text, const struct stamp_style *style, struct stamp *stamp)
{
    /* Stamps are looked for at the starts of words. */
    const char *format = style->format;
    while (*format != '%' && !is_letter(*format) && !is_digit(*format))
        format++;
    struct stamp_style with_names = *style;
    with_names.zone_names = true;
    struct format_reader reader = {stamp_begin(stamp, *text, &with_names)};
    struct format_walk walk = {format};
    bool is_code;
    for (char item; (item = next_item(&walk, &is_code));)
        if (!(is_code ? take_code(&reader, item) : take_literal(&reader.in, item)))
            return false;
    const bool in_number = is_digit(peek(&reader.in, 0)) && is_digit(text->data[reader.in.at - 1]);
    if (in_number || !is_date(stamp->year, stamp->month, stamp->day))
        return false;
    stamp->ns +=
        (reader.twelve_hours ? reader.hour % 12 + 12 * reader.afternoon : reader.hour) * HOUR;
    stamp->day = reader.day_of_year ? reader.day_of_year : stamp->day;
    stamp->kind = kind_of(stamp);
    stamp->given = true;
    stamp_end(&reader.in, text);
    return true;
}

struct format_text stamp_format(const struct stamp *stamp, enum format_use use)
{
    struct format_text format = {0};
    char *out = format.text;
    const struct stamp_field *field = stamp->fields, *end = field + stamp->field_count;
    for (size_t at = stamp->level != 0;
         at < stamp->text.size && out + 2 < format.text + sizeof format.text;) {
        const char c = stamp->text.data[at];
        if (field < end && field->at == at) {
            *out++ = '%';
            *out++ = field->code;
            at += field++->size;
            continue;
        }
        if (c == '%' || (c == ',' && use == FOR_AN_OPTION))
            *out++ = c == '%' ? '%' : '\\';
        if (c != ' ' || !at || stamp->text.data[at - 1] != ' ')
            *out++ = c;
        at++;
    }
    return format;
}
