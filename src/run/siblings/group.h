/*
 * What the steps of a search share. Names of one shape are a table, with a column for each field.
 *
 *     sort.c     offered names -> groups of one shape
 *     settle.c   a group -> which column is the rank, and which tell jobs apart
 *     report.c   a settled group -> a set for the caller
 */
#ifndef RANKFS_RUN_SIBLINGS_GROUP_H
#define RANKFS_RUN_SIBLINGS_GROUP_H

#include "run/siblings.h"
#include "run/siblings/fields.h"

struct offered_name {
    const char *path;
    struct str stem; /* without a compression suffix; of a rotated part, the newest part's name */
    uint64_t age;    /* 0 for the newest part, and more for older ones */
    uint32_t size;   /* of `path` without a compression suffix */
    bool settled;    /* it has been reported */
};

struct name_row {
    struct offered_name *name;
    const uint64_t *values; /* one for each column */
    uint64_t key;           /* what the rows were last sorted by */
};

struct name_column {
    struct name_field field; /* in the group's first row */
    uint64_t lowest, highest;
};

/* The part of a name that is taken for one field; empty if the name has no such part. */
typedef struct str word_picker(struct str name, size_t place);

struct name_group {
    struct sibling_search *search;
    struct name_row *rows;
    size_t count;
    /* If set, this is a trial: the rows are reported only if they are workers that differ there. */
    word_picker *pick_word;
    size_t word_place;

    /* Set by group_settle: */
    struct str name; /* the first row's stem */
    struct name_column columns[MOST_NAME_FIELDS];
    size_t column_count;
};

static inline bool column_varies(const struct name_column *column)
{
    return column->lowest != column->highest;
}

static inline void group_parse(const struct name_group *group, struct str name,
                               struct name_fields *fields)
{
    name_fields_parse(name, group->pick_word ? group->pick_word(name, group->word_place) : STR(""),
                      fields);
}

/* Reports the rows, as one set or several. */
int group_settle(struct name_group *group, struct error *err);

/* `rank` is the column with the numbers, or NULL if they are assigned or there are none. */
int group_report(struct name_group *group, enum sibling_kind kind, const struct name_column *rank,
                 struct error *err);

/* By key, then by name, with older parts first. */
void group_sort(struct name_group *group);

/* The offered name that is `front` and `back`, but for a compression suffix; or NULL. */
struct offered_name *find_offered(const struct sibling_search *search, struct str front,
                                  struct str back);

/* An enum overlap, or an error. */
int names_overlap(const struct sibling_search *search, const struct offered_name *a,
                  const struct offered_name *b, struct error *err);

#endif
