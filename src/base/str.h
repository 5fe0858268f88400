/* Borrowed runs of bytes, and parsing from their front. Users' names may hold any byte. */
#ifndef RANKFS_BASE_STR_H
#define RANKFS_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *data; /* borrowed; not terminated */
    size_t size;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})

/* For printf: "%.*s", STR_ARG(s) */
#define STR_ARG(s) (int)(s).size, (s).data

static inline struct str str_of(const char *text)
{
    return (struct str){text, strlen(text)};
}

static inline struct str str_from(struct str s, size_t start)
{
    return (struct str){s.data + start, s.size - start};
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool str_is(struct str s, const char *text)
{
    return str_equal(s, str_of(text));
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Inline, as is str_take, so that a literal costs no call. */
static inline bool str_starts(struct str s, const char *prefix)
{
    const size_t size = strlen(prefix);
    return s.size >= size && str_is((struct str){s.data, size}, prefix);
}

int str_compare(struct str a, struct str b); /* bytewise */
bool str_ends(struct str s, const char *suffix);
const char *str_find(struct str s, const char *needle); /* NULL if absent */
struct str str_trim(struct str s);                      /* of blanks, tabs and CRs */
struct str str_trim_end(struct str s);

/* These consume from the front of *s. On false, *s is unchanged. */
static inline bool str_take(struct str *s, const char *prefix)
{
    if (!str_starts(*s, prefix))
        return false;
    *s = str_from(*s, strlen(prefix));
    return true;
}

bool str_take_u64(struct str *s, uint64_t *value); /* digits only; false on overflow */
bool str_take_i64(struct str *s, int64_t *value);
/* The bytes before `separator`, or all if there is none. The separator is consumed too. */
struct str str_take_until(struct str *s, char separator);
/* The next run of bytes between blanks or tabs; empty at the end. */
struct str str_take_word(struct str *s);

/* True if all of `s` is one number. The locale plays no part. */
bool str_to_u64(struct str s, uint64_t *value);
bool str_to_i64(struct str s, int64_t *value);
bool str_to_double(struct str s, double *value);

/* Orders "a2" before "a10". */
int compare_naturally(const char *a, const char *b);

/* Finds the nearest right word to a mistyped one: offer each candidate, then read `best`. */
struct nearest {
    struct str typed;
    char best[256]; /* empty until something is offered */
    size_t distance;
};
void nearest_offer(struct nearest *nearest, struct str candidate);

#endif
