/*
 * Names that differ in several places are one run, but one can still open those that differ in
 * their last number alone: node1.N.log of nodeN.N.log, or solver.N.log of X.N.log. So two programs
 * that were taken for two hosts can be read apart. Such a run is not listed.
 */
#include "formats/logs/find/find.h"

#include "run/siblings/fields.h"

#include <stdio.h>

/* The field so many places before the name's last one; an empty one if it has no such. */
static struct name_field field_from_end(const char *path, size_t place)
{
    struct name_fields fields;
    name_fields_parse(input_name(path), STR(""), &fields);
    return place < fields.count ? fields.items[fields.count - 1 - place] : (struct name_field){0};
}

/* Whether the names differ only in the field at that place. */
static bool differ_only_in(const char *a, const char *b, size_t place)
{
    const struct name_field x = field_from_end(a, place), y = field_from_end(b, place);
    return x.value != y.value && x.value <= HIGHEST_RANK && y.value <= HIGHEST_RANK &&
           x.start == y.start && memcmp(a, b, x.start) == 0 &&
           str_equal(str_from(input_name(a), x.end), str_from(input_name(b), y.end));
}

/* The place of the last field that varies, or MOST_NAME_FIELDS. */
static size_t last_varying(const struct sibling_set *set)
{
    for (size_t place = 0; place < MOST_NAME_FIELDS; place++) {
        const uint64_t first = field_from_end(set->items[0].path, place).value;
        for (size_t i = 1; i < set->count; i++)
            if (field_from_end(set->items[i].path, place).value != first)
                return place;
    }
    return MOST_NAME_FIELDS;
}

static int add_to_subset(struct finder *finder, const struct found *whole, const char *path,
                         size_t place, struct error *err)
{
    const struct name_field field = field_from_end(path, place);
    char folder[sizeof "logs/" + NAME_MAX];
    snprintf(folder, sizeof folder, "logs/%.*sN%.*s", (int)field.start, path,
             STR_ARG(str_from(input_name(path), field.end)));
    struct found *run = finder_run(finder, folder, err);
    if (!run)
        return error_code(err);
    if (run == whole || (run->inputs.count && !run->is_subset))
        return 0;
    run->covered = run->is_subset = true;
    return finder_share(finder, run, path, role_of(ROLE_RANK, (uint32_t)field.value), err);
}

int add_subsets(struct finder *finder, const struct found *whole, const struct sibling_set *set,
                struct error *err)
{
    const char *wildcard = strchr(set->pattern, '*');
    const bool several = wildcard && (set->kind != SIBLINGS_ASSIGNED || strchr(wildcard + 1, '*'));
    if (!several || strchr(set->pattern, '/'))
        return 0;
    const size_t place = last_varying(set);
    bool like_previous = false;
    for (size_t i = 0; i < set->count; i++) {
        const char *path = set->items[i].path;
        const bool like_next =
            i + 1 < set->count && differ_only_in(path, set->items[i + 1].path, place);
        if ((like_previous || like_next) && add_to_subset(finder, whole, path, place, err) < 0)
            return error_code(err);
        like_previous = like_next;
    }
    return 0;
}
