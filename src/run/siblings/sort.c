/*
 * Groups the offered names by their shape. Words may differ between siblings too, as hosts and
 * random suffixes do. So first each part of a name is tried as a field of its own, the widest
 * first.
 */
#include "run/siblings/group.h"

#include "base/codec.h"
#include "base/strtab.h"
#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>

#define WITHOUT_CENTURY UINT64_C(1000000000000) /* of a date and its clock, as one number */

enum {
    MICROSECONDS = 1000000,
    MOST_WORDS_TRIED = 8,
    MOST_SHAPES_TRIED = 1 << 16 /* among more, no word is tried */
};

void siblings_offer(struct sibling_search *search, const char *path)
{
    const char *copy = arena_copy(&search->arena, str_of(path));
    const size_t size = without_compression_suffix(path).size;
    search->failed |=
        !copy ||
        !ARRAY_PUSH(&search->names, (struct offered_name){copy, {copy, size}, 0, (uint32_t)size});
}

void siblings_release(struct sibling_search *search)
{
    free(search->names.items);
    arena_release(&search->arena);
}

static struct str plain_name(const struct offered_name *name)
{
    return (struct str){name->path, name->size};
}

static int compare_offered(const void *a, const void *b)
{
    return str_compare(plain_name(a), plain_name(b));
}

struct offered_name *find_offered(const struct sibling_search *search, struct str front,
                                  struct str back)
{
    char path[PATH_MAX];
    const int size = snprintf(path, sizeof path, "%.*s%.*s", STR_ARG(front), STR_ARG(back));
    const struct offered_name wanted = {.path = path, .size = (uint32_t)size};
    return (size_t)size < sizeof path ? bsearch(&wanted, search->names.items, search->names.count,
                                                sizeof wanted, compare_offered)
                                      : NULL;
}

/* Knows x.3.log.2025-03-04_09, and x.3.2025-03-04_09-15-02_000123.log beside x.3.log. */
static bool recognise_timed(const struct sibling_search *search, struct offered_name *name,
                            const struct name_fields *fields)
{
    const struct name_field *last = &fields->items[fields->count - 1], *date = last - 1;
    if (fields->count < 3 || date->meaning != MEANS_DATE || last->start != date->end + 1 ||
        last->value >= MICROSECONDS || name->path[date->start - 1] != '.')
        return false;
    const struct offered_name *newest = find_offered(
        search, (struct str){name->path, date->start - 1}, str_from(name->stem, last->end));
    if (newest) {
        name->stem = plain_name(newest);
        name->age = UINT64_MAX - (date->value % WITHOUT_CENTURY * MICROSECONDS + last->value);
    }
    return newest;
}

/* Knows x.3.log.1 and x.3.log.2025-03-04, and x.rank3.1.log beside x.rank3.log. */
static void recognise_rotated(const struct sibling_search *search, struct offered_name *name)
{
    struct name_fields fields;
    name_fields_parse(name->stem, STR(""), &fields);
    if (fields.count < 2 || recognise_timed(search, name, &fields))
        return;
    const struct name_field *last = &fields.items[fields.count - 1], *rank = rank_field(&fields);
    struct str front = {name->path, last->start};
    const struct str back = str_from(name->stem, last->end);
    const bool dated = last->meaning == MEANS_DATE || last->value / 1000000 == 20;
    if ((!dated && (!last->value || last->value >= LOWEST_ID)) || rank == last ||
        (back.size && !rank) || !take_last_separator(&front) ||
        (!rank && !is_letter(front.data[front.size - 1])) || find_offered(search, front, STR(".0")))
        return;
    const struct offered_name *newest = find_offered(search, front, back);
    if (!newest && (back.size || dated || !str_ends(front, ".log")))
        return;
    name->stem = newest ? plain_name(newest) : front;
    name->age = dated ? UINT64_MAX - last->value : last->value;
}

static bool is_separator(char c)
{
    return !is_letter(c) && !is_digit(c) && !(c & 0x80);
}

static struct str without_extension(struct str name)
{
    struct str stem = name;
    return take_last_letters(&stem).size && str_ends(stem, ".")
               ? (struct str){stem.data, stem.size - 1}
               : name;
}

enum {
    BEHIND_LABEL,
    BETWEEN_FIRST_WORD_AND_LABEL,
    BEFORE_LABEL,
    LABEL_SIDES
};

/* All on one side of a rank's label. */
static struct str pick_side(struct str name, size_t side)
{
    struct name_fields fields;
    name_fields_parse(name, STR(""), &fields);
    const struct name_field *rank = rank_field(&fields);
    if (!rank)
        return STR("");
    if (side == BEHIND_LABEL) {
        name = without_extension(name);
        return str_from(name, MIN(name.size, rank->end + 1));
    }
    name.size = rank->start;
    take_last_separator(&name);
    take_last_letters(&name);
    name.size -= name.size > 0;
    size_t start = 0;
    while (side == BETWEEN_FIRST_WORD_AND_LABEL && start < name.size)
        if (is_separator(name.data[start++]))
            break;
    return str_from(name, start);
}

/* One word, unless it is a number or says what the file holds. */
static struct str pick_one_word(struct str name, size_t place)
{
    static const char contents[] =
        " out err stdout stderr log error errors warn warning info debug "
        "train eval val test merged combined all ";
    name = without_extension(name);
    for (size_t start = 0, end = 0; start < name.size; start = ++end) {
        bool has_letter = false;
        for (; end < name.size && !is_separator(name.data[end]); end++)
            has_letter |= !is_digit(name.data[end]);
        const struct str word = {name.data + start, end - start};
        if (has_letter && place-- == 0)
            return word_is_among(word, contents) || str_find(word, "rank") ? STR("") : word;
    }
    return STR("");
}

/* Fills in the values of the rows that are still open, and settles them. */
static int settle_shape(struct name_group group, struct error *err)
{
    struct name_fields fields;
    group_parse(&group, group.rows[0].name->stem, &fields);
    const size_t columns = fields.count, offered = group.count;
    if (!columns)
        return 0;
    uint64_t *values = array_new(offered * columns, sizeof *values);
    if (!values)
        return FAIL_MEMORY(err);
    group.count = 0;
    for (size_t i = 0; i < offered; i++) {
        struct offered_name *name = group.rows[i].name;
        if (name->settled)
            continue;
        group_parse(&group, name->stem, &fields);
        if (fields.count != columns)
            continue; /* in a trial, the word is not the same part of all names of a shape */
        for (size_t j = 0; j < columns; j++)
            values[i * columns + j] = fields.items[j].value;
        group.rows[group.count++] = (struct name_row){name, values + i * columns};
    }
    const int result = group.count ? group_settle(&group, err) : 0;
    free(values);
    return result;
}

#define END_OF_CHAIN UINT32_MAX

/* A chain of the names that have one shape, or of the shapes that a wider one covers. */
struct shape {
    uint32_t first, length, fields;
};

struct shapes {
    struct strtab table;
    ARRAY(struct shape) list; /* by id */
    struct buf scratch;
};

/* Puts `item`, which has this name, at the front of the chain of its shape. */
static bool chain(struct shapes *shapes, struct str name, struct str word, uint32_t item,
                  uint32_t *next)
{
    struct name_fields fields;
    name_fields_parse(name, word, &fields);
    shapes->scratch.size = 0;
    name_shape(name, &fields, &shapes->scratch);
    const uint32_t id = strtab_add(&shapes->table, buf_str(&shapes->scratch));
    if (shapes->scratch.failed || id == STRTAB_NONE ||
        (id == shapes->list.count &&
         !ARRAY_PUSH(&shapes->list, (struct shape){END_OF_CHAIN, 0, (uint32_t)fields.count})))
        return false;
    struct shape *shape = &shapes->list.items[id];
    next[item] = shape->first;
    shape->first = item;
    shape->length++;
    return true;
}

static void shapes_release(struct shapes *shapes)
{
    strtab_release(&shapes->table);
    free(shapes->list.items);
    buf_release(&shapes->scratch);
}

struct sorting {
    struct sibling_search *search;
    struct shapes shapes;
    uint32_t *next_name, *next_shape;
    struct name_row *rows; /* room for all names */
};

static void add_rows(const struct sorting *sorting, uint32_t shape, struct name_group *group)
{
    for (uint32_t i = sorting->shapes.list.items[shape].first; i != END_OF_CHAIN;
         i = sorting->next_name[i])
        group->rows[group->count++] = (struct name_row){&sorting->search->names.items[i]};
}

/* Tries the shapes that are the same but for one part. */
static int try_word(struct sorting *sorting, word_picker *pick, size_t place, struct error *err)
{
    struct shapes wider = {0};
    int result = 0;
    for (uint32_t i = 0; i < sorting->shapes.list.count && result == 0; i++) {
        const struct str stem =
            sorting->search->names.items[sorting->shapes.list.items[i].first].stem;
        const struct str word = pick(stem, place);
        if (word.size && !chain(&wider, stem, word, i, sorting->next_shape))
            result = FAIL_MEMORY(err);
    }
    for (size_t i = 0; i < wider.list.count && result == 0; i++) {
        struct name_group group = {sorting->search, sorting->rows, 0, pick, place};
        if (wider.list.items[i].length < 2)
            continue;
        for (uint32_t shape = wider.list.items[i].first; shape != END_OF_CHAIN;
             shape = sorting->next_shape[shape])
            add_rows(sorting, shape, &group);
        result = settle_shape(group, err);
    }
    shapes_release(&wider);
    return result;
}

static int settle_shapes(struct sorting *sorting, size_t fields, struct error *err)
{
    int result = 0;
    for (uint32_t i = 0; i < sorting->shapes.list.count && result == 0; i++) {
        struct name_group group = {sorting->search, sorting->rows};
        if (sorting->shapes.list.items[i].fields != fields)
            continue;
        add_rows(sorting, i, &group);
        result = settle_shape(group, err);
    }
    return result;
}

static int settle_all(struct sorting *sorting, struct error *err)
{
    const size_t shapes = sorting->shapes.list.count;
    int result = 0;
    if (shapes >= 2 && shapes <= MOST_SHAPES_TRIED) {
        for (size_t side = 0; side < LABEL_SIDES && result == 0; side++)
            result = try_word(sorting, pick_side, side, err);
        for (size_t place = 0; place < MOST_WORDS_TRIED && result == 0; place++)
            result = try_word(sorting, pick_one_word, place, err);
    }
    /* An unnumbered sibling has fewer fields, and must still be open when its set looks for it. */
    for (size_t fields = MOST_NAME_FIELDS; fields > 0 && result == 0; fields--)
        result = settle_shapes(sorting, fields, err);
    return result;
}

int siblings_sort(struct sibling_search *search, struct error *err)
{
    const size_t count = search->names.count;
    array_sort(search->names.items, count, sizeof *search->names.items, compare_offered);
    struct sorting sorting = {.search = search,
                              .next_name = array_new(count, sizeof(uint32_t)),
                              .next_shape = array_new(count, sizeof(uint32_t)),
                              .rows = array_new(count, sizeof(struct name_row))};
    bool ok = !search->failed && count < END_OF_CHAIN && sorting.next_name && sorting.next_shape &&
              sorting.rows;
    for (uint32_t i = (uint32_t)count; ok && i-- > 0;) {
        struct offered_name *name = &search->names.items[i];
        recognise_rotated(search, name);
        ok = chain(&sorting.shapes, name->stem, STR(""), i, sorting.next_name);
    }
    const int result = ok ? settle_all(&sorting, err) : FAIL_MEMORY(err);
    shapes_release(&sorting.shapes);
    free(sorting.next_name);
    free(sorting.next_shape);
    free(sorting.rows);
    return result;
}
