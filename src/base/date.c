#include "base/date.h"

#include <stdio.h>

/* The number that two digits at `index` spell, if it is at most `most`; else -1. */
static int two_digits(struct str text, size_t index, int most)
{
    if (index + 2 > text.size || !is_digit(text.data[index]) || !is_digit(text.data[index + 1]))
        return -1;
    const int value = (text.data[index] - '0') * 10 + (text.data[index + 1] - '0');
    return value <= most ? value : -1;
}

bool zone_take(struct str *text, int *seconds)
{
    if (text->size && text->data[0] == 'Z') {
        *seconds = 0;
        *text = str_from(*text, 1);
        return true;
    }
    const int hours = two_digits(*text, 1, 23);
    if (hours < 0 || (text->data[0] != '+' && text->data[0] != '-'))
        return false;
    const size_t short_size = STR("+02").size;
    const size_t colon = text->size > short_size && text->data[short_size] == ':';
    const int minutes = two_digits(*text, short_size + colon, 59);
    *seconds = (hours * 60 + (minutes < 0 ? 0 : minutes)) * (text->data[0] == '-' ? -60 : 60);
    *text = str_from(*text, minutes < 0 ? short_size : short_size + colon + 2);
    return true;
}

struct time_text time_text(int64_t time)
{
    const struct timespec parts = ns_timespec(time);
    struct tm fields;
    struct time_text out;
    size_t size = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&parts.tv_sec, &fields));
    size += (size_t)snprintf(out.text + size, sizeof out.text - size, ".%09ld", parts.tv_nsec);
    for (int i = 0; i < 3 && memcmp(out.text + size - 3, "000", 3) == 0; i++)
        size -= 3;
    size -= out.text[size - 1] == '.';
    memcpy(out.text + size, "Z", 2);
    return out;
}
