#include "base/date.h"

#include <stdio.h>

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
