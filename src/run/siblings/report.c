/* Numbers and names a settled group, looks for its unnumbered sibling, and hands it over. */
#include "run/siblings/group.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_UNNUMBERED_PARTS = 100,
    MOST_WORDS_DROPPED = 2
};

static int compare_rows(const void *left, const void *right)
{
    const struct name_row *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    if (str_equal(a->name->stem, b->name->stem))
        return COMPARE(b->name->age, a->name->age);
    const int order = compare_naturally(a->name->stem.data, b->name->stem.data);
    return order ? order : str_compare(a->name->stem, b->name->stem);
}

void group_sort(struct name_group *group)
{
    array_sort(group->rows, group->count, sizeof *group->rows, compare_rows);
}

int names_overlap(const struct sibling_search *search, const struct offered_name *a,
                  const struct offered_name *b, struct error *err)
{
    return search->overlap ? search->overlap(search->arg, a->path, b->path, err) : OVERLAP_UNKNOWN;
}

static void spell(const struct name_group *group, const struct name_column *rank, bool as_pattern,
                  struct buf *out)
{
    size_t at = 0;
    for (const struct name_column *column = group->columns;
         column < group->columns + group->column_count; column++) {
        if (column != rank && !column_varies(column))
            continue;
        const bool word = column != rank && column->highest >= HASHED_VALUE;
        buf_add(out, group->name.data + at, column->field.start - at);
        buf_text(out, as_pattern ? (column == rank ? "%r" : "*") : (word ? "X" : "N"));
        at = column->field.end;
    }
    buf_str_add(out, str_from(group->name, at));
}

/* The name with a word such as "master" between `front` and `back`; or NULL. */
static struct offered_name *find_leader(const struct sibling_search *search, struct str front,
                                        struct str back)
{
    static const char *const leaders[] = {"master", "main", "chief"};
    struct offered_name *found = NULL;
    for (size_t i = 0; i < COUNT_OF(leaders) && !found; i++) {
        char rest[PATH_MAX];
        snprintf(rest, sizeof rest, "%s%.*s", leaders[i], STR_ARG(back));
        found = find_offered(search, front, str_of(rest));
    }
    return found;
}

/* The name without all that varies, and without the label and the separator that go with that. */
static struct offered_name *find_unnumbered(const struct name_group *group,
                                            const struct name_column *rank)
{
    struct str front = group->name, back = STR("");
    size_t varying = 0;
    for (const struct name_column *column = group->columns;
         column < group->columns + group->column_count; column++) {
        if (column != rank && !column_varies(column))
            continue;
        varying++;
        front.size = MIN(front.size, column->field.start);
        back = str_from(group->name, column->field.end);
    }
    /* A label, or if more varies, perhaps a host with it: x_amber@node2_rank1.log beside x.log. */
    for (size_t words = 0; words <= MIN(varying, MOST_WORDS_DROPPED); words++) {
        front.size -= str_ends(front, "@");
        struct offered_name *found = words ? find_leader(group->search, front, back) : NULL;
        const bool leads = !take_last_separator(&front) && !front.size;
        if (!found)
            found = find_offered(group->search, front, str_from(back, leads && back.size));
        if (found)
            return found->settled ? NULL : found;
        take_last_letters(&front);
    }
    return NULL;
}

/* 1 if the unnumbered sibling is the set's rank 0; else 0 or an error. */
static int is_rank_0(const struct name_group *group, const struct name_column *rank,
                     const struct offered_name *unnumbered, const struct sibling_set *set,
                     struct error *err)
{
    const struct sibling_search *search = group->search;
    if (!rank || !rank->lowest || !search->may_be_rank_0)
        return 0;
    const int overlap = names_overlap(search, unnumbered, group->rows[0].name, err);
    if (overlap < 0)
        return overlap;
    const bool labelled = rank->field.meaning == MEANS_RANK || rank->field.meaning == MEANS_WORKER;
    const bool fits =
        labelled ? overlap != OVERLAP_NO : overlap == OVERLAP_YES && rank->lowest == 1;
    return fits ? search->may_be_rank_0(search->arg, set, err) : 0;
}

/* Puts the file and its rotated parts in front of the items, where there is room for them. */
static void prepend_rank_0(const struct sibling_search *search, struct offered_name *newest,
                           struct sibling_set *set)
{
    set->ranks++;
    set->unnumbered = NULL;
    struct offered_name *part = newest;
    for (unsigned age = 1; part && age <= MOST_UNNUMBERED_PARTS; age++) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, ".%u", age);
        struct offered_name *older = find_offered(search, newest->stem, str_of(suffix));
        older = older && !older->settled && age < MOST_UNNUMBERED_PARTS ? older : NULL;
        *--set->items = (struct sibling){part->path, 0, older != NULL};
        set->count++;
        part->settled = true;
        part = older;
    }
}

static void number_rows(const struct name_group *group, bool by_key, struct sibling_set *set)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct name_row *row = &group->rows[i];
        const bool continues = i && str_equal(row->name->stem, row[-1].name->stem);
        set->ranks += !i || (by_key ? row->key != row[-1].key : !continues);
        set->items[set->count++] = (struct sibling){
            row->name->path, (uint32_t)(by_key ? row->key : set->ranks - 1), continues};
        row->name->settled = true;
    }
}

static int hand_over(const struct name_group *group, const struct name_column *rank,
                     struct sibling_set *set, struct error *err)
{
    const bool numbered = set->kind <= SIBLINGS_NUMBERED;
    number_rows(group, numbered, set);
    struct offered_name *unnumbered =
        set->kind <= SIBLINGS_ASSIGNED ? find_unnumbered(group, rank) : NULL;
    if (unnumbered) {
        set->unnumbered = unnumbered->path;
        const int yes = is_rank_0(group, rank, unnumbered, set, err);
        if (yes < 0)
            return yes;
        if (yes)
            prepend_rank_0(group->search, unnumbered, set);
    }
    return group->search->each(group->search->arg, set, err);
}

static int report_rows(const struct name_group *group, enum sibling_kind kind,
                       const struct name_column *rank, struct error *err)
{
    struct buf name = {0}, pattern = {0};
    spell(group, rank, false, &name);
    spell(group, rank, true, &pattern);
    struct sibling *room = array_new(MOST_UNNUMBERED_PARTS + group->count, sizeof *room);
    struct sibling_set set = {kind, buf_cstr(&name), buf_cstr(&pattern)};
    int result = room && !name.failed && !pattern.failed ? 0 : FAIL_MEMORY(err);
    if (room && result == 0) {
        set.items = room + MOST_UNNUMBERED_PARTS;
        result = hand_over(group, rank, &set, err);
    }
    free(room);
    buf_release(&name);
    buf_release(&pattern);
    return result;
}

int group_report(struct name_group *group, enum sibling_kind kind, const struct name_column *rank,
                 struct error *err)
{
    if (group->pick_word && kind > SIBLINGS_ASSIGNED)
        return 0;
    size_t within_limit = 0;
    for (size_t i = 0; i < group->count; i++) {
        group->rows[i].key = rank ? group->rows[i].values[rank - group->columns] : 0;
        within_limit += group->rows[i].key <= HIGHEST_NAMED_RANK;
    }
    group_sort(group);
    const size_t beyond = group->count - within_limit;
    group->count = within_limit;
    if (group->count && report_rows(group, kind, rank, err) < 0)
        return error_code(err);
    group->rows += within_limit;
    group->count = beyond;
    return beyond ? report_rows(group, SIBLINGS_TOO_HIGH, rank, err) : 0;
}
