/*
 * Scans JSON in memory, value by value, without building a tree.
 *
 * A library such as yajl stops for good at the first bad byte and copies every token. Traces need
 * a scanner that can be put down at any byte to find the next event, that hands out numbers as text
 * (a time has more digits than a double), and that takes what profilers really write: control
 * characters, stray backslashes and invalid UTF-8 in strings, NaN, and a comma before a bracket.
 */
#ifndef RANKFS_BASE_JSON_H
#define RANKFS_BASE_JSON_H

#include "base/buf.h"

enum {
    DEEPEST_JSON = 200,
    /* A scan that stops this near to the end might have gone otherwise with more bytes. */
    JSON_LOOKAHEAD = 16
};

struct json {
    const char *at, *end; /* after a failure, `at` is where scanning stopped */
    bool too_deep;        /* it stopped at DEEPEST_JSON */
    bool flawed;          /* a string that is not strictly JSON was let pass */
    int depth;            /* brackets around `at` that count towards DEEPEST_JSON */
};

enum json_type {
    JSON_ABSENT,
    JSON_STRING,
    JSON_NUMBER,
    JSON_WORD, /* true, false, null, NaN, Infinity or -Infinity */
    JSON_OBJECT,
    JSON_ARRAY
};

struct json_value {
    struct str text; /* as written; a string's is without its quotes */
    enum json_type type;
    bool plain; /* `text` is printable ASCII that needs no decoding */
};

static inline struct json json_of(struct str text)
{
    return (struct json){.at = text.data, .end = text.data + text.size};
}

static inline bool json_is_space(char c)
{
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

/* Skips white space, and gives the next byte without taking it; 0 at the end. */
static inline char json_peek(struct json *json)
{
    const char *at = json->at;
    while (at < json->end && json_is_space(*at))
        at++;
    json->at = at;
    return (char)(at < json->end ? *at : '\0');
}

static inline bool json_take(struct json *json, char c)
{
    const bool there = json_peek(json) == c;
    json->at += there;
    return there;
}

/* Scans one value with all that is in it. False if it is malformed. */
bool json_scan(struct json *json, struct json_value *value);

/* The same, and appends it as strict JSON in valid UTF-8, with no white space. */
bool json_copy(struct json *json, struct json_value *value, struct buf *out);

/*
 * Call it right behind an object's "{" or a member's value. 1: a key and its colon were taken.
 * 0: the closing brace was taken. -1: malformed.
 */
int json_member(struct json *json, struct json_value *key);

/* The member of a scanned object; absent if there is none, or if `object` is something else. */
struct json_value json_find(const struct json_value *object, const char *key);

/* Appends a string's bytes, decoded; of any other value, its text. */
void json_decode(const struct json_value *value, struct buf *out);
/* The same, into room for as many bytes as its text has. Returns their end. */
char *json_put_decoded(char *out, const struct json_value *value);

/*
 * A number, or a string that holds one, times 10^`scale`, rounded to the nearest integer with no
 * detour through a double. False if it is neither, or does not fit.
 */
bool json_to_fixed(const struct json_value *value, int scale, int64_t *result);

#endif
