#include "formats/tau/find.h"
#include "formats/tau/profile/read.h"
#include "model/profile/memo.h"
#include "model/profile/parts.h"

#include <stdlib.h>

static int by_worker_then_name(const void *left, const void *right)
{
    const struct tau_profile_file *a = left, *b = right;
    const int order = worker_compare(a->id, b->id);
    return order ? order : strcmp(a->input->name, b->input->name);
}

/* Those of the selected ranks. */
static int list_files(const struct scope *scope, struct tau_profile_files *files, struct error *err)
{
    for (size_t i = 0; i < scope->run->input_count; i++) {
        struct tau_profile_file file = {.input = &scope->run->inputs[i]};
        if (file.input->role == TAU_PROFILE_XML) {
            files->merged = file.input;
        } else if (file.input->role == TAU_PROFILE &&
                   tau_parse_name(path_base(file.input->name), "profile.", "", &file.id)) {
            files->any = true;
            if (selection_has_rank(scope->selection, file.id.rank) && !ARRAY_PUSH(files, file))
                return FAIL_MEMORY(err);
        }
    }
    array_sort(files->items, files->count, sizeof *files->items, by_worker_then_name);
    return 0;
}

struct reading {
    struct env *env;
    const struct tau_profile_files *files;
    ARRAY(size_t) firsts;       /* each worker's first file, and then the number of files */
    size_t most_metrics;        /* of one worker, by count_metrics */
    struct tau_origin *origins; /* by file */
};

/* How many of these files are in MULTI__ folders. Any other is of an earlier or later run. */
static size_t count_metrics(const struct tau_profile_files *files, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += str_starts(str_of(files->items[i].input->name), TAU_METRIC_PREFIX);
    return count;
}

static int read_worker(const void *arg, size_t index, struct worker_profile *profile,
                       struct error *err)
{
    const struct reading *reading = arg;
    const struct tau_profile_file *files = reading->files->items;
    const size_t first = reading->firsts.items[index], end = reading->firsts.items[index + 1];
    profile->id = files[first].id;
    profile->file = files[first].input->file.path;
    profile->absent = true;
    int result = 0;
    for (size_t i = first; result == 0 && i < end; i++)
        result = tau_profile_read_text(reading->env, &files[i].input->file, profile,
                                       &reading->origins[i], err);
    const size_t metrics = count_metrics(reading->files, first, end);
    if (metrics && metrics < reading->most_metrics)
        problems_add(&profile->problems, SEVERITY_UNFINISHED, profile->file, NOWHERE,
                     "this thread has files for only %zu of %zu metrics", metrics,
                     reading->most_metrics);
    return result;
}

static struct part_source source_of(const void *arg, size_t index)
{
    const struct reading *reading = arg;
    const struct tau_profile_file *files = reading->files->items;
    const size_t first = reading->firsts.items[index], end = reading->firsts.items[index + 1];
    struct part_source source = part_of_input(&files[first].input->file);
    for (size_t i = first + 1; i < end; i++)
        part_add_input(&source, &files[i].input->file);
    return source;
}

static void *origins_of(const void *arg, size_t index, size_t *size)
{
    const struct reading *reading = arg;
    const size_t *firsts = &reading->firsts.items[index];
    *size = (firsts[1] - firsts[0]) * sizeof *reading->origins;
    return &reading->origins[firsts[0]];
}

static bool group_by_worker(struct reading *reading, struct ranges *ranks)
{
    const struct tau_profile_files *files = reading->files;
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        const struct worker id = files->items[first].id;
        while (end < files->count && worker_compare(files->items[end].id, id) == 0)
            end++;
        const size_t metrics = count_metrics(files, first, end);
        reading->most_metrics = MAX(reading->most_metrics, metrics);
        if (!ARRAY_PUSH(&reading->firsts, first) || !ranges_add(ranks, id.rank, id.rank))
            return false;
    }
    return ARRAY_PUSH(&reading->firsts, files->count);
}

static int read_files(const struct scope *scope, const struct tau_profile_files *files,
                      struct profile *profile, struct ranges *ranks, struct error *err)
{
    if (files->merged)
        problems_add(
            &profile->problems, SEVERITY_NOTE, files->merged->file.path, NOWHERE,
            "is left out, because there are profile.N.C.T files too; one run writes only one kind");
    struct reading reading = {.env = scope->env, .files = files};
    reading.origins = array_new(files->count, sizeof *reading.origins);
    int result = reading.origins && group_by_worker(&reading, ranks) ? 0 : FAIL_MEMORY(err);
    const struct profile_recipe recipe = {.name = "tau profiles",
                                          .version = reading.most_metrics,
                                          .count = reading.firsts.count - 1,
                                          .arg = &reading,
                                          .source = source_of,
                                          .read = read_worker,
                                          .extra = origins_of};
    if (result == 0)
        result = profile_read_parts(profile, scope, &recipe, err);
    if (result == 0)
        result = tau_profile_find_leftovers(scope, files, reading.origins, profile, err);
    free(reading.firsts.items);
    free(reading.origins);
    return result;
}

static int fill(struct profile *profile, const struct scope *scope, struct error *err)
{
    profile->counts_calls = true;
    struct tau_profile_files files = {0};
    struct ranges ranks = {0};
    int result = list_files(scope, &files, err);
    const struct run_input *merged = files.any ? NULL : files.merged;
    if (result == 0)
        result = merged ? tau_profile_read_xml(scope, &merged->file, profile, &ranks, err)
                        : read_files(scope, &files, profile, &ranks, err);
    if (result == 0)
        result = tau_profile_find_gaps(scope, &ranks, merged, profile, err);
    free(files.items);
    ranges_release(&ranks);
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.items[i].wall_clock = str_is(profile->metrics.items[i].name, "TIME");
    return result;
}

const struct profile *tau_profile_get(const struct scope *scope, struct error *err)
{
    return profile_memo(scope, fill, err);
}
