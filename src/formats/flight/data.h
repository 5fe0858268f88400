/*
 * Plain data, as a pickle or JSON holds it: numbers, texts, lists and dictionaries.
 *
 * A pickle's parts may be shared, and a list may even hold itself. So never walk one by recursion,
 * and count the work: a small file can stand for a huge tree.
 */
#ifndef RANKFS_FORMATS_FLIGHT_DATA_H
#define RANKFS_FORMATS_FLIGHT_DATA_H

#include "base/arena.h"
#include "base/array.h"
#include "run/memory_limit.h"

enum {
    DEEPEST_DATA = 32,      /* a dump has 5 levels */
    LARGEST_DATA = 1 << 30, /* in bytes; a million entries take a fifth of it */
};

enum datum_type {
    DATUM_ABSENT,  /* also None, and whatever a dump has no use for, such as a float */
    DATUM_INTEGER, /* also False and True */
    DATUM_TEXT,
    DATUM_LIST, /* also a tuple */
    DATUM_DICT  /* its items are a key, its value, the next key, and so on */
};

struct datum {
    enum datum_type type;
    uint32_t size; /* of a text */
    union {
        int64_t integer;
        const char *text;
        uint32_t container;
    };
};

struct container {
    size_t start;
    uint32_t count, capacity;
};

/* Zero it and set `claim`. It keeps its memory from one file to the next. */
struct data {
    struct claim claim;
    struct datum root;
    size_t position; /* where reading stopped */

    /* Private: */
    ARRAY(struct datum) items, stack, memo;
    ARRAY(struct container) containers;
    struct arena texts;
};

/*
 * Both read all of `bytes`, which the result borrows. They fail with ENOMEM, or with a content
 * error (base/byte_reader.h) whose message follows the file's name and `position`.
 */
int pickle_read(struct data *data, struct str bytes, struct error *err);
int json_data_read(struct data *data, struct str bytes, struct error *err);

void data_release(struct data *data);

struct items {
    const struct datum *at;
    size_t count;
};

/* The items of a container of that type; none for anything else. */
struct items data_items(const struct data *data, struct datum datum, enum datum_type type);

/* Empty unless it is a text. */
static inline struct str datum_text(struct datum datum)
{
    return datum.type == DATUM_TEXT ? (struct str){datum.text, datum.size} : STR("");
}

/* An integer, or a text that holds one, if it is not negative; else -1. */
int64_t datum_count(struct datum datum);

/* For the two readers. Each returns false if memory is out. */
int data_begin(struct data *data, struct str bytes, struct error *err);
bool data_push_container(struct data *data, enum datum_type type);
/* Moves all of the stack above `height` into a container. */
bool data_fill(struct data *data, struct datum container, size_t height);
/* Fails if the data and the file's bytes take more than memory= allows. */
int data_claim(struct data *data, struct str bytes, struct error *err);

#endif
