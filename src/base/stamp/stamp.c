#include "base/stamp/stamp.h"

#include "base/stamp/dates.h"
#include "base/stamp/format.h"

enum {
    EPOCH_DIGITS = 10 /* of seconds, from 2001 on */
};

/* What a clock may look like depends on how much a date before it proves. */
enum clock_forms {
    CLOCK_STRICT,  /* 09:15:02 */
    CLOCK_LENIENT, /* also 09.15.02, 09-15-02, 09h15m02s, 091502 and 09:15 */
};

/* Forgets all that was read from `at` on, where the stamp had this many fields. */
static void go_back(struct stamp_reader *in, size_t at, unsigned field_count)
{
    in->at = at;
    in->stamp->field_count = field_count;
    in->stamp->separator = DATE_CLEAR;
}

/* ".123", ",123", or ":123" at the end of a field. */
static void take_any_fraction(struct stamp_reader *in)
{
    const char mark = peek(in, 0);
    if (mark == ':' ? digits_ahead(in, 1) == 3 && strchr(" ])>|\"", peek(in, 4))
                    : (mark == '.' || mark == ',') && is_digit(peek(in, 1))) {
        in->at++;
        take_fraction(in);
    }
}

static bool take_digits_of_clock(struct stamp_reader *in, enum clock_forms forms, int64_t *hour)
{
    const size_t size = digits_ahead(in, 0);
    const bool packed = forms == CLOCK_LENIENT && (size == 6 || size == 9);
    const size_t gap = !packed;
    const char separator = peek(in, size);
    bool has_seconds = true;
    if (!packed) {
        if (size < 1 || size > 2 || digits_ahead(in, size + 1) != 2)
            return false;
        has_seconds = peek(in, size + 3) == (separator == 'h' ? 'm' : separator);
        if (has_seconds && digits_ahead(in, size + 4) != 2)
            return false;
        const bool other =
            separator == '.' || separator == '-' || separator == '_' || separator == 'h';
        if (forms == CLOCK_STRICT ? separator != ':' || !has_seconds
                                  : separator != ':' && !(other && has_seconds))
            return false;
    }
    *hour = pass_number(in, 'H', packed ? 2 : size);
    in->at += gap;
    const int64_t minute = pass_number(in, 'M', 2);
    in->at += has_seconds ? gap : 0;
    const int64_t second = has_seconds ? pass_number(in, 'S', 2) : 0;
    in->stamp->ns = *hour * HOUR + minute * MINUTE + second * SECOND;
    if (has_seconds && !take_fraction(in))
        take_any_fraction(in);
    in->at += separator == 'h' && peek(in, 0) == 's';
    return *hour <= 23 && minute <= 59 && second <= 60;
}

/* A clock, with its fraction, AM or PM, and zone. */
static bool take_clock(struct stamp_reader *in, enum clock_forms forms)
{
    struct stamp *stamp = in->stamp;
    const bool iso = in->at && stamp->text.data[in->at - 1] == 'T';
    struct stamp_field *hour_field = &stamp->fields[stamp->field_count];
    int64_t hour;
    if (!take_digits_of_clock(in, forms, &hour))
        return false;
    bool afternoon;
    if (!iso && hour >= 1 && hour <= 12 && take_meridiem(in, peek(in, 0) == ' ', &afternoon)) {
        stamp->ns += (afternoon - (hour == 12)) * 12 * HOUR;
        hour_field->code = 'I';
    }
    take_zone(in, peek(in, 0) == ' ');
    return true;
}

/* What stands between a date and a clock: "T", " ", ", ", " - ", "] [", " at " and the like. */
static bool take_joint(struct stamp_reader *in)
{
    if (peek(in, 0) == ' ' && peek(in, 1) == 'a' && peek(in, 2) == 't' && peek(in, 3) == ' ') {
        in->at += STR(" at ").size;
        return true;
    }
    static const bool joins[UINT8_MAX + 1] = {
        [' '] = true,  ['T'] = true, ['_'] = true, ['-'] = true, [':'] = true, [','] = true,
        ['\t'] = true, ['|'] = true, ['@'] = true, ['/'] = true, [']'] = true, ['['] = true};
    size_t size = 0;
    while (size < 3 && joins[(uint8_t)peek(in, size)])
        size++;
    in->at += size;
    return size;
}

/* The end of "Tue Mar  4 09:15:02 CET 2025", whose zone may be unknown. */
static void take_late_year(struct stamp_reader *in)
{
    size_t name = 0;
    while (name < 5 && peek(in, 1 + name) >= 'A' && peek(in, 1 + name) <= 'Z')
        name++;
    const size_t start = name ? name + 2 : 1;
    if (peek(in, 0) != ' ' || peek(in, start - 1) != ' ' || digits_ahead(in, start) != 4)
        return;
    const size_t at = in->at;
    in->at += start;
    const int year = (int)pass_number(in, 'Y', 4);
    if (!is_date(year, 1, 1)) {
        go_back(in, at, in->stamp->field_count - 1);
        return;
    }
    in->stamp->year = year;
    in->stamp->kind = STAMP_DATED;
}

/* Whether only blanks part what has been read: "2000 10 20" is more likely to be from a table. */
static bool is_row_of_numbers(const struct stamp_reader *in)
{
    size_t at = 0;
    while (at < in->at && (is_digit(in->stamp->text.data[at]) || in->stamp->text.data[at] == ' '))
        at++;
    return at == in->at;
}

static bool take_date_and_clock(struct stamp_reader *in)
{
    const bool has_weekday = is_letter(peek(in, 0)) && take_weekday(in);
    if (has_weekday && !take_joint(in))
        return false;
    if (!take_date(in))
        return false;
    const bool yearless = in->stamp->kind == STAMP_YEARLESS;
    const bool weak = yearless || peek(in, 0) == ':' || is_row_of_numbers(in);
    if ((yearless && peek(in, 0) == ']') || !take_joint(in) ||
        !take_clock(in, weak ? CLOCK_STRICT : CLOCK_LENIENT))
        return false;
    if (yearless && has_weekday)
        take_late_year(in);
    return true;
}

static bool take_clock_first(struct stamp_reader *in)
{
    if (!take_clock(in, CLOCK_STRICT))
        return false;
    struct stamp *stamp = in->stamp;
    const size_t at = in->at;
    const unsigned field_count = stamp->field_count;
    stamp->date_last =
        in->style->date_last && take_joint(in) && take_date(in) && stamp->kind == STAMP_DATED;
    if (!stamp->date_last) {
        go_back(in, at, field_count);
        stamp->kind = STAMP_CLOCK;
    }
    return true;
}

/* I0304 09:15:02, I20250304 09:15:02, and I304 09:15:02 from PyTorch's C++ side */
static bool take_glog(struct stamp_reader *in)
{
    in->stamp->level = peek(in, 0);
    in->at++;
    const size_t size = digits_ahead(in, 0);
    if (!strchr("VDIWEFC", in->stamp->level) || size == 6 || peek(in, size) != ' ' ||
        !take_packed_date(in, size))
        return false;
    in->at++;
    return take_clock(in, CLOCK_STRICT);
}

/* 20250304 09:15:02, 20250304T091502, 20250304091502 and 250304 091502 */
static bool take_packed(struct stamp_reader *in, size_t size)
{
    const bool joined = size == 14 || size == 17;
    if ((size != 6 && size != 8 && !joined) || !take_packed_date(in, joined ? 8 : size) ||
        !(joined || take_joint(in)) || !take_clock(in, CLOCK_LENIENT))
        return false;
    if (size != 8)
        in->stamp->kind = STAMP_DIGITS;
    return true;
}

/* Seconds since 1970, or thousandths, millionths or billionths of them. */
static bool take_epoch(struct stamp_reader *in, size_t size)
{
    if (size < EPOCH_DIGITS || size > EPOCH_DIGITS + 9 || size % 3 != EPOCH_DIGITS % 3 ||
        (peek(in, 0) != '1' && peek(in, 0) != '2'))
        return false;
    struct stamp *stamp = in->stamp;
    stamp->ns = pass_number(in, 's', EPOCH_DIGITS) * SECOND;
    stamp->zoned = true;
    stamp->kind = peek(in, 0) == '.' && is_digit(peek(in, 1)) ? STAMP_EPOCH : STAMP_DIGITS;
    in->at += stamp->kind == STAMP_EPOCH;
    take_fraction(in);
    return true;
}

/* 12, 12.345, 12.3s or 123ms. With an exponent of 9 it is a time since 1970, as Go's JSON has it.
 */
static bool take_seconds(struct stamp_reader *in, size_t size)
{
    struct stamp *stamp = in->stamp;
    if (size >= EPOCH_DIGITS)
        return false;
    stamp->ns = pass_number(in, 's', size) * SECOND;
    stamp->zoned = true;
    stamp->kind = STAMP_ELAPSED;
    if (peek(in, 0) == '.' && is_digit(peek(in, 1))) {
        in->at++;
        take_fraction(in);
    }
    struct str rest = str_from(stamp->text, in->at);
    if (size == 1 && stamp->ns >= SECOND && stamp->ns < 3 * SECOND &&
        (str_take(&rest, "e+09") || str_take(&rest, "E9"))) {
        const size_t decimals = stamp_field(stamp, 'f').size;
        stamp->ns *= SECOND;
        int64_t unit = SECOND;
        for (size_t i = 9; i < decimals && (unit /= 10); i++)
            stamp->ns += (stamp->text.data[2 + i] - '0') * unit;
        go_back(in, 0, 0);
        pass_field(in, 's', stamp->text.size - rest.size);
        stamp->kind = STAMP_DIGITS;
        return true;
    }
    if (str_take(&rest, "ms")) {
        stamp->ns /= 1000;
        go_back(in, 0, 0);
        pass_field(in, 'Q', stamp->text.size - rest.size - STR("ms").size);
    } else {
        str_take(&rest, "s");
    }
    in->at = stamp->text.size - rest.size;
    const char next = peek(in, 0);
    return !is_letter(next) && next != '%' &&
           !((next == '.' || next == ':' || next == '/' || next == '-') && is_digit(peek(in, 1)));
}

static bool take_any(struct stamp_reader *in, unsigned kinds)
{
    const size_t size = digits_ahead(in, 0);
    if (!size)
        return is_digit(peek(in, 1)) ? take_glog(in) : take_date_and_clock(in);
    if (size <= 2 && peek(in, size) == ':')
        return take_clock_first(in);
    if (size <= 4 ? take_date_and_clock(in) : take_packed(in, size))
        return true;
    *in = stamp_begin(in->stamp, in->stamp->text, in->style);
    return take_epoch(in, size) ||
           (kinds & (1U << STAMP_ELAPSED | 1U << STAMP_DIGITS) && take_seconds(in, size));
}

/* For text that starts with a digit. False for most numbers, such as 123 and 0.1234. */
static bool may_start_date(struct str text)
{
    size_t size = 1;
    while (size < text.size && size < 6 && is_digit(text.data[size]))
        size++;
    if (size == 6 || size + 2 >= text.size)
        return size == 6;
    if (size == 3 || size == 5)
        return false;
    /* A month's name, or a number of up to two digits, comes next. */
    const char *next = text.data + size;
    return !is_digit(next[1]) || !is_digit(next[2]) || size + 3 == text.size || !is_digit(next[3]);
}

/* By the first two letters of days' and months' names. */
static bool may_start_name(char first, char second)
{
    static const char seconds['Z' - 'A' + 1][4] = {
        [0] = "pu",         ['D' - 'A'] = "e", ['F' - 'A'] = "er", ['J' - 'A'] = "au",
        ['M' - 'A'] = "ao", ['N' - 'A'] = "o", ['O' - 'A'] = "c",  ['S' - 'A'] = "aeu",
        ['T' - 'A'] = "hu", ['W' - 'A'] = "e"};
    const char *allowed = seconds[first - 'A'], lower = (char)(second | 0x20);
    return lower == allowed[0] || lower == allowed[1] || lower == allowed[2];
}

/* Most words are turned down here. Names of days and months start with a capital. */
static bool may_start_stamp(struct str text, unsigned kinds)
{
    if (!text.size)
        return false;
    const char first = text.data[0];
    if (is_digit(first))
        return kinds & (1U << STAMP_ELAPSED | 1U << STAMP_DIGITS) || may_start_date(text);
    return first >= 'A' && first <= 'Z' && text.size > STR("09:15:02").size &&
           (is_digit(text.data[1]) || may_start_name(first, text.data[1]));
}

bool stamp_take(struct str *text, const struct stamp_style *style, unsigned kinds,
                struct stamp *stamp)
{
    struct str rest = *text;
    /* The user's format needs no proof, unless any number fits it. */
    if (style->format && stamp_take_as(&rest, style, stamp) &&
        (stamp->kind != STAMP_ELAPSED || kinds >> STAMP_ELAPSED & 1)) {
        *text = rest;
        return true;
    }
    if (may_start_stamp(*text, kinds)) {
        struct stamp_reader in = stamp_begin(stamp, *text, style);
        if (take_any(&in, kinds) && kinds >> stamp->kind & 1) {
            stamp_end(&in, text);
            return true;
        }
    }
    stamp->kind = STAMP_NONE;
    return false;
}
