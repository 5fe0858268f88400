#include "formats/tau/profile/rows.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define ARROW " => "
#define NONE UINT32_MAX

/* Far above any measurement, and low enough that no sum of squares overflows. */
#define LARGEST_NUMBER 1e100

struct tau_timer {
    uint32_t function;
    double calls, exclusive; /* what no path has covered yet */
    double noise;            /* less than this is left by rounding alone */
};

struct tau_path {
    size_t name_at, name_size;
    double calls, exclusive;
    size_t first_step, step_count; /* its timers, outermost first */
    uint32_t caller;               /* the path that its last timer was called from, or NONE */
    uint32_t callee;               /* the way back, while callers are being placed */
    uint32_t node;
    bool seen, placed;
};

uint32_t tau_metric(struct worker_profile *profile, struct str name)
{
    /* pprof's rule. */
    bool time = false;
    for (size_t i = 0; i + 4 <= name.size; i++)
        time |= strncasecmp(name.data + i, "TIME", 4) == 0;
    return worker_profile_metric(profile, name, time ? "us" : "counts");
}

/* Nearly all are short whole numbers, which are read on the spot. */
static bool take_number(struct str *text, double *number)
{
    const char *at = text->data, *const end = at + text->size;
    at += at < end && *at == ' ';
    const char *const first = at;
    int64_t whole = 0;
    for (; at < end && is_digit(*at) && at - first < 18; at++)
        whole = whole * 10 + (*at - '0');
    if (at == first || (at < end && *at != ' '))
        return str_to_double(str_take_word(text), number) && fabs(*number) <= LARGEST_NUMBER;
    *number = (double)whole;
    *text = (struct str){at, (size_t)(end - at)};
    return true;
}

bool tau_numbers(struct str text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!take_number(&text, &numbers[i]))
            return false;
    return !str_take_word(&text).size;
}

void tau_user_event(struct worker_profile *profile, struct str name, const double numbers[static 5])
{
    const double count = numbers[0], max = numbers[1], min = numbers[2], mean = numbers[3];
    const double squares = min == max ? 0 : fabs(numbers[4] - count * mean * mean);
    worker_profile_count(profile, str_trim_end(name),
                         (struct tally){count, min, max, mean, squares});
}

/* Samples, call sites and parameters break down time that a plain timer has counted already. */
static bool overlaps(struct str groups)
{
    const struct str kinds[] = {STR("TAU_SAMPLE"),       STR("TAU_SAMPLE_CONTEXT"),
                                STR("TAU_INTERMEDIATE"), STR("TAU_UNWIND"),
                                STR("TAU_CALLSITE"),     STR("TAU_PARAM")};
    while (groups.size) {
        const struct str group = str_trim(str_take_until(&groups, '|'));
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (str_equal(group, kinds[i]))
                return true;
    }
    return false;
}

static void add_timer(struct tau_rows *rows, struct tau_row row, bool overlapping)
{
    struct worker_profile *profile = rows->profile;
    struct function_spec spec = function_of_timer(row.name);
    spec.overlaps = overlapping;
    const uint32_t function = worker_profile_function(profile, &spec);
    worker_profile_state(profile, function, rows->metric, row.calls, row.exclusive, row.inclusive);
    if (overlapping)
        return;
    if (spec.file.size)
        worker_profile_charge_line(profile, spec.file, spec.line, rows->metric, row.exclusive);
    const struct tau_timer timer = {function, row.calls, row.exclusive, fabs(row.exclusive) * 1e-9};
    profile->failed |= !ARRAY_PUSH(&rows->timers, timer);
}

void tau_rows_add(struct tau_rows *rows, struct tau_row row)
{
    row.name = str_trim_end(row.name);
    const bool overlapping = overlaps(row.groups);
    /* A plain name may hold an arrow too, so that decides only where there are no groups. */
    const bool path = memchr(row.name.data, '=', row.name.size) && str_find(row.name, ARROW) &&
                      (!row.groups.size || overlapping || str_find(row.groups, "TAU_CALLPATH"));
    if (!path) {
        add_timer(rows, row, overlapping);
    } else if (!overlapping) {
        const struct tau_path kept = {rows->path_names.size, row.name.size, row.calls,
                                      row.exclusive};
        buf_str_add(&rows->path_names, row.name);
        rows->profile->failed |= rows->path_names.failed || !ARRAY_PUSH(&rows->paths, kept);
    }
}

static bool name_timer(struct tau_rows *rows, struct str name, uint32_t timer)
{
    const uint32_t id = strtab_add(&rows->names, name);
    return id != STRTAB_NONE &&
           (id < rows->timer_of_name.count || ARRAY_PUSH(&rows->timer_of_name, timer));
}

static bool name_timers(struct tau_rows *rows)
{
    const struct str mark = STR(" [THROTTLED]");
    for (uint32_t i = 0; i < rows->timers.count; i++) {
        const struct str name =
            rows->profile->functions.specs.items[rows->timers.items[i].function].name;
        if (!name_timer(rows, name, i))
            return false;
        /* Paths keep the name that a timer had before it was throttled. */
        if (str_ends(name, mark.data) &&
            !name_timer(rows, str_trim_end((struct str){name.data, name.size - mark.size}), i))
            return false;
    }
    return true;
}

/* The timer that `rest` starts with: up to the first arrow that ends a known name. */
static uint32_t take_step(struct tau_rows *rows, struct str *rest)
{
    enum {
        MOST_ARROWS_IN_A_NAME = 8
    };
    struct str after = *rest, first = {0}, after_first = {0};
    for (int arrows = 0; arrows <= MOST_ARROWS_IN_A_NAME && after.size; arrows++) {
        const char *arrow = str_find(after, ARROW);
        const size_t size = arrow ? (size_t)(arrow - rest->data) : rest->size;
        const struct str name = str_trim_end((struct str){rest->data, size});
        after = str_from(*rest, arrow ? size + strlen(ARROW) : size);
        const uint32_t id = strtab_find(&rows->names, name);
        if (id != STRTAB_NONE) {
            *rest = after;
            return rows->timer_of_name.items[id];
        }
        if (arrows == 0) {
            first = name;
            after_first = after;
        }
    }
    /* It has no flat row, as in a file that was cut short. */
    *rest = after_first;
    const uint32_t timer = (uint32_t)rows->timers.count;
    add_timer(rows, (struct tau_row){.name = first}, false);
    return !rows->profile->failed && name_timer(rows, first, timer) ? timer : NONE;
}

static bool split_path(struct tau_rows *rows, struct tau_path *path)
{
    struct str rest = {rows->path_names.data + path->name_at, path->name_size};
    path->first_step = rows->steps.count;
    do {
        const uint32_t timer = take_step(rows, &rest);
        if (timer == NONE || !ARRAY_PUSH(&rows->steps, timer))
            return false;
        path->step_count++;
    } while (rest.size);
    return true;
}

/* Stands for a path without its last timer (`skipped` is 0) or its first (1). */
static uint64_t overlap_key(const struct tau_rows *rows, const struct tau_path *path,
                            size_t skipped)
{
    return hash_bytes(0, &rows->steps.items[path->first_step + skipped],
                      (path->step_count - 1) * sizeof *rows->steps.items);
}

/*
 * TAU keeps only the last TAU_CALLPATH_DEPTH timers of a path, by default two. "b => c" continues
 * "a => b" if no other path ends in "b". If several do, nothing says whose callee c was.
 */
static bool find_callers(struct tau_rows *rows)
{
    struct map ending_in = {0}; /* a path's index + 1, or UINT64_MAX for several */
    bool ok = true;
    for (size_t i = 0; ok && i < rows->paths.count; i++) {
        const uint64_t key = overlap_key(rows, &rows->paths.items[i], 1);
        if (key == overlap_key(rows, &rows->paths.items[i], 0))
            continue; /* recursion, which is no new way in */
        uint64_t *path = map_put(&ending_in, key);
        ok = path != NULL;
        if (ok)
            *path = *path ? UINT64_MAX : i + 1;
    }
    for (size_t i = 0; ok && i < rows->paths.count; i++) {
        const uint64_t *path = map_find(&ending_in, overlap_key(rows, &rows->paths.items[i], 0));
        rows->paths.items[i].caller = path && *path != UINT64_MAX ? (uint32_t)*path - 1 : NONE;
    }
    map_release(&ending_in);
    return ok;
}

static void place_path(struct tau_rows *rows, struct tau_path *path)
{
    const uint32_t *steps = &rows->steps.items[path->first_step];
    const bool continues = path->caller != NONE && rows->paths.items[path->caller].placed;
    path->node = continues ? rows->paths.items[path->caller].node : ROOT_NODE;
    for (size_t i = continues ? path->step_count - 1 : 0; i < path->step_count; i++)
        path->node =
            worker_profile_node(rows->profile, path->node, rows->timers.items[steps[i]].function);
    path->placed = true;
    worker_profile_charge(rows->profile, path->node, rows->metric, path->exclusive, path->calls);
    struct tau_timer *timer = &rows->timers.items[steps[path->step_count - 1]];
    timer->calls -= path->calls;
    timer->exclusive -= path->exclusive;
}

/* Places a path after its callers. A chain of them may be long, or in a damaged file a ring. */
static void place_with_callers(struct tau_rows *rows, uint32_t index)
{
    struct tau_path *paths = rows->paths.items;
    uint32_t outermost = NONE;
    for (; index != NONE && !paths[index].seen; index = paths[index].caller) {
        paths[index].seen = true;
        paths[index].callee = outermost;
        outermost = index;
    }
    for (index = outermost; index != NONE; index = paths[index].callee)
        place_path(rows, &paths[index]);
}

static bool place_paths(struct tau_rows *rows)
{
    bool ok = name_timers(rows);
    for (size_t i = 0; ok && i < rows->paths.count; i++)
        ok = split_path(rows, &rows->paths.items[i]);
    ok = ok && find_callers(rows);
    for (uint32_t i = 0; ok && i < rows->paths.count; i++)
        place_with_callers(rows, i);
    return ok;
}

void tau_rows_finish(struct tau_rows *rows)
{
    struct worker_profile *profile = rows->profile;
    if (rows->paths.count && !profile->failed && !place_paths(rows))
        profile->failed = true;
    for (size_t i = 0; i < rows->timers.count; i++) {
        const struct tau_timer *timer = &rows->timers.items[i];
        const bool left = timer->exclusive > timer->noise;
        if (left || timer->calls > 0)
            worker_profile_charge(profile, worker_profile_node(profile, ROOT_NODE, timer->function),
                                  rows->metric, left ? timer->exclusive : 0, fmax(timer->calls, 0));
    }
    free(rows->timers.items);
    free(rows->paths.items);
    free(rows->timer_of_name.items);
    free(rows->steps.items);
    buf_release(&rows->path_names);
    strtab_release(&rows->names);
    *rows = (struct tau_rows){0};
}
