#include "run/unread.h"

#include "base/words.h"
#include "run/file_names.h"
#include "run/finder.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_GROUPS = 100
};

static const struct foreign_output {
    const char *part, *pattern; /* `part` is in each name that fits, and is quick to look for */
    const char *reason;
} foreign_outputs[] = {
    {"perf", "perf*.data*",
     "perf's own format is not read; turn each into folded stacks, as docs/stacks.md shows"},
    {"gmon.out", "gmon.out*", "gprof's format is not read; sum them with gprof -s PROGRAM FILES"},
    {"grind.out", "*grind.out*",
     "Valgrind's profiles are not read; open them with callgrind_annotate or KCachegrind"},
    {"massif.out", "massif.out*", "Massif's format is not read; open each with ms_print"},
    {"core", "core.[0-9]*", "core dumps are not read; open each with gdb PROGRAM FILE"},
    {".nsys-rep", "*.nsys-rep", "Nsight Systems' format is not read; open them with nsys-ui"},
    {".darshan", "*.darshan", "Darshan's format is not read; open each with darshan-parser"},
    {".xplane.pb", "*.xplane.pb",
     "XProf's format is not read; have the profiler write Chrome JSON as well"},
    {"tfevents", "*.tfevents.*", "TensorBoard's format is not read; open them with tensorboard"},
    {".tar", "*.tar", "archives are not opened; unpack with tar -xf FILE"},
    {".tgz", "*.tgz", "archives are not opened; unpack with tar -xf FILE"},
    {".zip", "*.zip", "archives are not opened; unpack with unzip FILE"}};

static const struct foreign_output *foreign_output_of(struct str name)
{
    if (word_is_among(extension_of(name), " log txt err folded "))
        return NULL;
    char text[NAME_MAX + 1];
    *(char *)mempcpy(text, name.data, MIN(name.size, NAME_MAX)) = '\0';
    for (size_t i = 0; i < COUNT_OF(foreign_outputs); i++)
        if (strstr(text, foreign_outputs[i].part) &&
            fnmatch(foreign_outputs[i].pattern, text, 0) == 0)
            return &foreign_outputs[i];
    return NULL;
}

bool is_foreign_output(struct str name)
{
    return foreign_output_of(name);
}

/* Takes over group.paths, even on failure. */
static int add_group(struct unread *unread, struct unread_group group, struct error *err)
{
    group.name = arena_copy(&unread->arena, str_of(group.name));
    group.reason = arena_copy(&unread->arena, str_of(group.reason));
    if (group.name && group.reason && ARRAY_PUSH(&unread->groups, group))
        return 0;
    free(group.paths);
    return FAIL_MEMORY(err);
}

static int add_set(struct unread *unread, const struct sibling_set *set, const char *reason,
                   struct error *err)
{
    const char **paths = array_new(set->count, sizeof *paths);
    for (size_t i = 0; paths && i < set->count; i++) {
        const uint32_t id = strtab_add(&unread->explained, str_of(set->items[i].path));
        if (id == STRTAB_NONE) {
            free(paths);
            return FAIL_MEMORY(err);
        }
        paths[i] = strtab_get(&unread->explained, id).data;
    }
    const struct unread_group group = {set->name, reason, SEVERITY_NOTE, false, set->count, paths};
    return paths ? add_group(unread, group, err) : FAIL_MEMORY(err);
}

int unread_add(struct finder *finder, const struct sibling_set *set, struct error *err,
               const char *format, ...)
{
    struct buf reason = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&reason, format, args);
    va_end(args);
    const char *text = buf_cstr(&reason);
    const int result = reason.failed ? FAIL_MEMORY(err) : add_set(&finder->unread, set, text, err);
    buf_release(&reason);
    return result;
}

int unread_refuse(struct finder *finder, const struct sibling_set *set, const char *reason,
                  struct error *err)
{
    const struct unread_group group = {set->name, reason, SEVERITY_ERROR, false, set->count};
    int result = add_group(&finder->unread, group, err);
    for (size_t i = 0; i < set->count && result == 0; i++)
        result = finder_claim(finder, set->items[i].path, err);
    return result;
}

int unread_copy(struct finder *finder, struct found *run, const char *path, struct error *err)
{
    static const char reason[] = "a merged copy of the files beside it, which are read instead";
    char full[PATH_MAX];
    problems_add(&run->notes, SEVERITY_NOTE, path_join(full, finder->directory, path) ? full : path,
                 NOWHERE, "not read: %s", reason);
    const struct unread_group group = {path, reason, SEVERITY_NOTE, true, 1};
    if (problems_check(&run->notes, err) < 0 || add_group(&finder->unread, group, err) < 0)
        return error_code(err);
    return finder_claim(finder, path, err);
}

int unread_exempt(struct unread *unread, const char *path, struct error *err)
{
    return strtab_add(&unread->explained, str_of(path)) == STRTAB_NONE ? FAIL_MEMORY(err) : 0;
}

static bool is_left(const struct finder *finder, const struct listed *item)
{
    return item->type != DT_DIR && item->name[0] != '.' && !finder_is_claimed(finder, item->name) &&
           strtab_find(&finder->unread.explained, str_of(item->name)) == STRTAB_NONE &&
           !is_compressed_copy(&finder->listing, item->name);
}

/* Numbered files of other kinds, such as pictures and sources, are nobody's measurements. */
static bool is_named_as_data(struct str name)
{
    const struct str extension = extension_of(name);
    return !extension.size || is_digit(extension.data[0]) ||
           word_is_among(extension, " csv tsv json jsonl ndjson dat txt out err log bin folded "
                                    "prof trace pkl pickle ");
}

struct leftovers {
    struct finder *finder;
    struct strtab kinds; /* of the runs' first inputs */
    struct buf scratch;
};

/* The first letters and the extension, which a file shares with those that it might belong to. */
static struct str kind_of(const char *path, struct buf *scratch)
{
    const struct str name = input_name(path), extension = extension_of(name);
    size_t letters = 0;
    while (letters < name.size && is_letter(name.data[letters]))
        letters++;
    scratch->size = 0;
    buf_printf(scratch, "%.*s.%.*s", (int)letters, name.data,
               STR_ARG(has_digit(extension) ? STR("") : extension));
    return buf_str(scratch);
}

static int learn_kinds(struct leftovers *leftovers, struct error *err)
{
    const struct finder *finder = leftovers->finder;
    for (size_t i = 0; i < finder->runs.count; i++) {
        const struct found *run = finder->runs.items[i];
        if (run->inputs.count >= 2 &&
            strtab_add(&leftovers->kinds,
                       kind_of(run->inputs.items[0].name, &leftovers->scratch)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    }
    return buf_check(&leftovers->scratch, err);
}

static int name_leftovers(void *arg, const struct sibling_set *set, struct error *err)
{
    struct leftovers *leftovers = arg;
    struct finder *finder = leftovers->finder;
    if (set->count == 1 &&
        strtab_find(&leftovers->kinds, kind_of(set->items[0].path, &leftovers->scratch)) !=
            STRTAB_NONE)
        return unread_add(finder, set, err,
                          "named almost like the files of a run, but it fits none; if it is a "
                          "rank's log, name them all with -o logs=");
    const bool labelled = set->kind == SIBLINGS_LABELLED || set->kind == SIBLINGS_TOO_HIGH;
    const bool like_ranks = set->kind == SIBLINGS_NUMBERED && set->ranks >= 2 &&
                            set->items[0].rank == 0 && is_named_as_data(str_of(set->name));
    if (!like_ranks && !(labelled && str_find(str_of(set->name), "rank")))
        return 0;
    return unread_add(finder, set, err,
                      "in no format that rankfs knows; to merge text as logs, give -o logs='%s'",
                      set->pattern);
}

static int add_foreign(struct finder *finder, const struct foreign_output *output,
                       struct sibling *items, size_t count, struct error *err)
{
    if (!count)
        return 0;
    /* They are in bytewise order, so all begin with what the first and the last have in common. */
    const char *first = items[0].path, *last = items[count - 1].path;
    int size = 0;
    while (first[size] && first[size] == last[size])
        size++;
    while (size && is_digit(first[size - 1]))
        size--;
    char name[NAME_MAX + 2];
    snprintf(name, sizeof name, "%.*s*", size, first);
    const bool by_ending = !str_ends(str_of(output->pattern), "*");
    const struct sibling_set set = {
        .name = by_ending || !size ? output->pattern : name, .items = items, .count = count};
    return add_set(&finder->unread, &set, output->reason, err);
}

int unread_complete(struct finder *finder, struct error *err)
{
    struct leftovers leftovers = {finder};
    struct sibling_search search = {.each = name_leftovers, .arg = &leftovers};
    ARRAY(struct sibling) foreign[COUNT_OF(foreign_outputs)] = {0};
    int result = 0;
    for (size_t i = 0; i < finder->listing.count && result == 0; i++) {
        const struct listed *item = &finder->listing.items[i];
        if (!is_left(finder, item))
            continue;
        const struct foreign_output *output = foreign_output_of(input_name(item->name));
        if (!output)
            siblings_offer(&search, item->name);
        else if (!ARRAY_PUSH(&foreign[output - foreign_outputs], (struct sibling){item->name}))
            result = FAIL_MEMORY(err);
    }
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (result == 0)
            result =
                add_foreign(finder, &foreign_outputs[i], foreign[i].items, foreign[i].count, err);
        free(foreign[i].items);
    }
    if (result == 0)
        result = learn_kinds(&leftovers, err);
    if (result == 0)
        result = siblings_sort(&search, err);
    strtab_release(&leftovers.kinds);
    buf_release(&leftovers.scratch);
    siblings_release(&search);
    return result;
}

/* Counts only the files that nobody has taken. */
static void recount(struct finder *finder, const struct finder *above, struct unread_group *group)
{
    size_t left = 0;
    for (size_t i = 0; i < group->count; i++)
        if (!finder_is_claimed(finder, group->paths[i]) &&
            !(above && finder_reads_below(above, path_base(finder->directory), group->paths[i])))
            group->paths[left++] = group->paths[i];
    const char *only =
        left == 1 ? arena_copy(&finder->unread.arena, str_of(group->paths[0])) : NULL;
    group->name = only ? only : group->name;
    group->count = left;
    free(group->paths);
    group->paths = NULL;
}

void unread_settle(struct finder *finder, const struct finder *above)
{
    struct unread *unread = &finder->unread;
    size_t kept = 0;
    for (size_t i = 0; i < unread->groups.count; i++) {
        struct unread_group *group = &unread->groups.items[i];
        if (group->paths)
            recount(finder, above, group);
        if (kept >= MOST_GROUPS && group->severity == SEVERITY_NOTE)
            unread->more += group->count;
        else if (group->count)
            unread->groups.items[kept++] = *group;
    }
    unread->groups.count = kept;
    strtab_release(&unread->explained);
}

void unread_problems(const struct finder *finder, bool all, struct problems *out)
{
    const struct unread *unread = &finder->unread;
    for (size_t i = 0; i < unread->groups.count; i++) {
        const struct unread_group *group = &unread->groups.items[i];
        char full[PATH_MAX];
        const char *file = path_join(full, finder->directory, group->name) ? full : group->name;
        if (group->told_by_run && !all)
            continue;
        if (group->count == 1)
            problems_add(out, group->severity, file, NOWHERE, "not read: %s", group->reason);
        else
            problems_add(out, group->severity, file, NOWHERE, "%zu files not read: %s",
                         group->count, group->reason);
    }
    if (unread->more)
        problems_add(out, SEVERITY_NOTE, finder->directory, NOWHERE,
                     "%zu more files not read; only the first %d groups are named", unread->more,
                     MOST_GROUPS);
}

size_t unread_cost(const struct unread *unread)
{
    return unread->groups.capacity * sizeof *unread->groups.items + unread->arena.cost;
}

void unread_release(struct unread *unread)
{
    for (size_t i = 0; i < unread->groups.count; i++)
        free(unread->groups.items[i].paths);
    free(unread->groups.items);
    strtab_release(&unread->explained);
    arena_release(&unread->arena);
}
