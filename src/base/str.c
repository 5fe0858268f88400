#include "base/str.h"

#include "base/array.h"
#include "base/number.h"

#include <stdlib.h>

int str_compare(struct str a, struct str b)
{
    const size_t common = MIN(a.size, b.size);
    const int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

bool str_ends(struct str s, const char *suffix)
{
    const size_t size = strlen(suffix);
    return s.size >= size && str_is(str_from(s, s.size - size), suffix);
}

const char *str_find(struct str s, const char *needle)
{
    return s.size ? memmem(s.data, s.size, needle, strlen(needle)) : NULL;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static struct str trim_start(struct str s)
{
    while (s.size && is_blank(s.data[0]))
        s = str_from(s, 1);
    return s;
}

struct str str_trim_end(struct str s)
{
    while (s.size && is_blank(s.data[s.size - 1]))
        s.size--;
    return s;
}

struct str str_trim(struct str s)
{
    return str_trim_end(trim_start(s));
}

bool str_take_u64(struct str *s, uint64_t *value)
{
    uint64_t sum = 0;
    size_t used = 0;
    for (; used < s->size && is_digit(s->data[used]); used++)
        if (__builtin_mul_overflow(sum, 10U, &sum) ||
            __builtin_add_overflow(sum, (unsigned)(s->data[used] - '0'), &sum))
            return false;
    if (used == 0)
        return false;
    *s = str_from(*s, used);
    *value = sum;
    return true;
}

bool str_take_i64(struct str *s, int64_t *value)
{
    struct str rest = *s;
    const bool negative = str_take(&rest, "-");
    uint64_t magnitude;
    if (!str_take_u64(&rest, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *s = rest;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

struct str str_take_until(struct str *s, char separator)
{
    if (s->size == 0)
        return *s;
    const char *end = memchr(s->data, separator, s->size);
    const struct str part = {s->data, end ? (size_t)(end - s->data) : s->size};
    *s = str_from(*s, part.size + (end != NULL));
    return part;
}

struct str str_take_word(struct str *s)
{
    *s = trim_start(*s);
    struct str word = {s->data, 0};
    while (word.size < s->size && !is_blank(s->data[word.size]))
        word.size++;
    if (word.size)
        *s = str_from(*s, word.size);
    return word;
}

bool str_to_u64(struct str s, uint64_t *value)
{
    return str_take_u64(&s, value) && s.size == 0;
}

bool str_to_i64(struct str s, int64_t *value)
{
    return str_take_i64(&s, value) && s.size == 0;
}

bool str_to_double(struct str s, double *value)
{
    int64_t whole;
    if (str_to_i64(s, &whole)) {
        *value = (double)whole;
        return true;
    }
    char text[400];
    if (s.size == 0 || s.size >= sizeof text || is_blank(s.data[0]))
        return false;
    memcpy(text, s.data, s.size);
    text[s.size] = '\0';
    char *end;
    *value = strtod_l(text, &end, c_locale());
    return end == text + s.size;
}

int compare_naturally(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static size_t edit_distance(struct str a, struct str b, size_t *row)
{
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 1; i <= a.size; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            const size_t replaced = diagonal + (a.data[i - 1] != b.data[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b.size];
}

void nearest_offer(struct nearest *nearest, struct str candidate)
{
    size_t row[sizeof nearest->best];
    if (candidate.size == 0 || candidate.size >= sizeof nearest->best)
        return;
    const size_t distance = edit_distance(nearest->typed, candidate, row);
    if (nearest->best[0] && distance >= nearest->distance)
        return;
    memcpy(nearest->best, candidate.data, candidate.size);
    nearest->best[candidate.size] = '\0';
    nearest->distance = distance;
}
