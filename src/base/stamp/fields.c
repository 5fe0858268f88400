#include "base/stamp/fields.h"

#include <stdlib.h>

/* Counts from 1. */
static int take_name(struct stamp_reader *in, const char (*names)[10], int count, const char *codes)
{
    const size_t short_size = 3;
    const int first = peek(in, 0) | 0x20, second = peek(in, 1) | 0x20, third = peek(in, 2) | 0x20;
    for (int i = 0; i < count; i++) {
        if (names[i][0] != first || names[i][1] != second || names[i][2] != third)
            continue;
        size_t size = short_size;
        while (names[i][size] && (peek(in, size) | 0x20) == names[i][size])
            size++;
        if (is_letter(peek(in, size)))
            return 0;
        pass_field(in, codes[size > short_size], size);
        return i + 1;
    }
    return 0;
}

int take_month_name(struct stamp_reader *in)
{
    static const char names[][10] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
    return take_name(in, names, COUNT_OF(names), "bB");
}

bool take_weekday(struct stamp_reader *in)
{
    static const char names[][10] = {"monday", "tuesday",  "wednesday", "thursday",
                                     "friday", "saturday", "sunday"};
    return take_name(in, names, COUNT_OF(names), "aA");
}

bool take_fraction(struct stamp_reader *in)
{
    size_t size = digits_ahead(in, 0);
    if (!size)
        return false;
    while ((size == 3 || size == 7) && peek(in, size) == '.' && digits_ahead(in, size + 1) == 3 &&
           (size == 3 || peek(in, 3) == '.'))
        size += 4;
    static const int32_t units[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const char *digits = in->stamp->text.data + in->at;
    int64_t ns = 0;
    for (size_t i = 0, place = 0; i < size && place < COUNT_OF(units); i++)
        if (digits[i] != '.')
            ns += (int64_t)(digits[i] - '0') * units[place++];
    in->stamp->ns += ns;
    pass_field(in, 'f', size);
    return true;
}

bool take_meridiem(struct stamp_reader *in, size_t blanks, bool *afternoon)
{
    const char first = peek(in, blanks), second = peek(in, blanks + 1), next = peek(in, blanks + 2);
    if (!(second == 'M' && (first == 'A' || first == 'P')) &&
        !(second == 'm' && (first == 'a' || first == 'p')))
        return false;
    const bool offset = (next == '+' || next == '-') && is_digit(peek(in, blanks + 3));
    if ((unsigned char)next > ' ' && !strchr("])>|,:;\"'", next) && !offset)
        return false;
    *afternoon = (first | 0x20) == 'p';
    in->at += blanks;
    pass_field(in, 'p', 2);
    return true;
}

/* The size of the offset that lies `ahead`, or 0. Only those that some country has: not a pid. */
static size_t offset_size(const struct stamp_reader *in, size_t ahead, bool touches, int *minutes)
{
    const struct str text = str_from(in->stamp->text, in->at + ahead);
    struct str rest = text;
    int seconds;
    if (!zone_take(&rest, &seconds))
        return 0;
    const size_t size = text.size - rest.size;
    const char next = peek(in, ahead + size);
    const int odd = abs(seconds) / 60 % 60;
    if (is_digit(next) || abs(seconds) >= 15 * 3600 || (odd != 0 && odd != 30 && odd != 45))
        return 0;
    /* Hours alone must touch the clock and end the field: "09:15:02 -12 is the loss". */
    if (size == STR("+02").size && (!touches || !strchr(" ]\"\r\n", next)))
        return 0;
    *minutes = seconds / 60;
    return size;
}

/* Minutes east of UTC, the likeliest meaning first. Names that are also common words are left out.
 */
static const struct zone_name {
    char name[5];
    uint8_t count;
    int16_t minutes[ZONE_MEANINGS];
} zone_names[] = {{"UTC", 1, {0}},         {"GMT", 1, {0}},           {"WET", 1, {0}},
                  {"WEST", 1, {60}},       {"CET", 1, {60}},          {"CEST", 1, {120}},
                  {"MEZ", 1, {60}},        {"MESZ", 1, {120}},        {"EET", 1, {120}},
                  {"EEST", 1, {180}},      {"MSK", 1, {180}},         {"SAST", 1, {120}},
                  {"IDT", 1, {180}},       {"PKT", 1, {300}},         {"WIB", 1, {420}},
                  {"HKT", 1, {480}},       {"SGT", 1, {480}},         {"AWST", 1, {480}},
                  {"JST", 1, {540}},       {"KST", 1, {540}},         {"ACST", 1, {570}},
                  {"ACDT", 1, {630}},      {"AEST", 1, {600}},        {"AEDT", 1, {660}},
                  {"NZST", 1, {720}},      {"NZDT", 1, {780}},        {"HST", 1, {-600}},
                  {"AKST", 1, {-540}},     {"AKDT", 1, {-480}},       {"PST", 1, {-480}},
                  {"PDT", 1, {-420}},      {"MST", 1, {-420}},        {"MDT", 1, {-360}},
                  {"CDT", 1, {-300}},      {"EST", 1, {-300}},        {"EDT", 1, {-240}},
                  {"ADT", 1, {-180}},      {"NST", 1, {-210}},        {"NDT", 1, {-150}},
                  {"BRT", 1, {-180}},      {"BST", 1, {60}},          {"CST", 2, {-360, 480}},
                  {"AST", 2, {-240, 180}}, {"IST", 3, {330, 60, 120}}};

enum {
    UNIVERSAL_NAMES = 2 /* at the front of that table */
};

static const struct zone_name *zone_name_ahead(const struct stamp_reader *in, size_t ahead)
{
    char word[sizeof zone_names->name] = "";
    size_t size = 0;
    for (; size < sizeof word - 1 && is_letter(peek(in, ahead + size)); size++)
        word[size] = peek(in, ahead + size);
    if (is_word_byte(peek(in, ahead + size)))
        return NULL;
    for (size_t i = 0; i < (in->style->zone_names ? COUNT_OF(zone_names) : UNIVERSAL_NAMES); i++)
        if (memcmp(word, zone_names[i].name, sizeof word) == 0)
            return &zone_names[i];
    return NULL;
}

static bool set_zone(struct stamp_reader *in, size_t blanks, char code, size_t size, int minutes)
{
    in->at += blanks;
    pass_field(in, code, size);
    in->stamp->ns -= minutes * MINUTE;
    in->stamp->zoned = true;
    return true;
}

bool take_zone(struct stamp_reader *in, size_t blanks)
{
    const char first = peek(in, blanks);
    int minutes = 0;
    if (first == '+' || first == '-') {
        const size_t size = offset_size(in, blanks, !blanks, &minutes);
        return size && set_zone(in, blanks, 'z', size, minutes);
    }
    if (first == 'Z' && !blanks)
        return set_zone(in, 0, 'z', 1, 0);
    const bool may_be_name =
        in->style->zone_names ? first >= 'A' && first <= 'Z' : first == 'U' || first == 'G';
    const struct zone_name *zone = may_be_name ? zone_name_ahead(in, blanks) : NULL;
    if (!zone)
        return false;
    size_t size = strlen(zone->name);
    if (zone < zone_names + UNIVERSAL_NAMES) {
        size += offset_size(in, blanks + size, true, &minutes); /* GMT+0100 */
        return set_zone(in, blanks, 'Z', size, minutes);
    }
    const unsigned meaning = zone->count > 1 ? MIN(in->style->zone_meaning, zone->count) : 1;
    set_zone(in, blanks, 'Z', size, meaning ? zone->minutes[meaning - 1] : 0);
    in->stamp->zoned = meaning;
    in->stamp->ambiguous_zone = zone->count > 1;
    return true;
}
