#include "model/profile/profile.h"

#include "base/hash.h"
#include "run/memory_limit.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_FOLDER = 200 /* leaves room in a file name for a hash and an extension */
};

static bool suits_folder(char c)
{
    return is_digit(c) || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '.' ||
           c == '+' || c == '-';
}

const char *metric_folder(struct strtab *taken, struct str name)
{
    char folder[LONGEST_FOLDER + 16];
    size_t size = 0, at = 0;
    bool gap = false, dots = true;
    for (; at < name.size && size < LONGEST_FOLDER; at++) {
        if (!suits_folder(name.data[at])) {
            gap = size > 0;
            continue;
        }
        if (gap)
            folder[size++] = '_';
        dots &= name.data[at] == '.' && !gap;
        folder[size++] = name.data[at];
        gap = false;
    }
    struct str candidate = {folder, size};
    bool hashed = dots || at < name.size;
    for (uint64_t seed = 0; hashed || strtab_find(taken, candidate) != STRTAB_NONE; seed++) {
        const uint32_t hash = (uint32_t)hash_bytes(seed, name.data, name.size);
        candidate.size = size + (size_t)snprintf(folder + size, sizeof folder - size, "%s%08x",
                                                 size ? "_" : "", hash);
        hashed = false;
    }
    const uint32_t id = strtab_add(taken, candidate);
    return id == STRTAB_NONE ? NULL : strtab_get(taken, id).data;
}

static bool name_folders(struct profile *profile)
{
    static const char *const neighbours[] = {"functions.tsv", "metrics.tsv", "counters.tsv",
                                             "modules.tsv"};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        if (strtab_add(&profile->folders, str_of(neighbours[i])) == STRTAB_NONE)
            return false;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        struct metric *metric = &profile->metrics.items[i];
        metric->folder = metric_folder(&profile->folders, metric->name);
        if (!metric->folder)
            return false;
    }
    return true;
}

static void seal_function(const struct profile *profile, struct function_cost *cost)
{
    const double workers = (double)profile->workers.count;
    tally_join(&cost->spread, (struct tally){.count = workers - cost->spread.count});
    cost->spread.mean = cost->exclusive / workers;
}

static void seal_metric(const struct profile *profile, struct metric *metric)
{
    for (size_t i = 0; i < metric->functions.count; i++)
        seal_function(profile, &metric->functions.items[i]);
    map_release(&metric->function_at);
    map_release(&metric->node_at);
}

/* The unused end of a large array has no pages, so arrays count with what they hold. */
static size_t metric_cost(const struct metric *metric)
{
    const size_t slots =
        metric->function_at.capacity + metric->node_at.capacity + metric->line_at.capacity;
    return sizeof *metric + metric->functions.count * sizeof(struct function_cost) +
           metric->nodes.count * sizeof(struct node_cost) +
           metric->lines.count * sizeof(struct line_cost) +
           metric->workers.count * sizeof(struct worker_cost) + slots * sizeof(struct map_slot);
}

size_t profile_cost(const struct profile *profile)
{
    size_t cost = 0;
    for (size_t i = 0; i < profile->metrics.count; i++)
        cost += metric_cost(&profile->metrics.items[i]);
    return cost + function_table_cost(&profile->functions) + problems_cost(&profile->problems) +
           profile->presence.count * sizeof(struct presence) + profile->presence_cost +
           strtab_cost(&profile->files) + strtab_cost(&profile->counter_names) +
           profile->arena.cost + profile->counters.count * sizeof(struct tally) +
           profile->workers.count * sizeof(struct merged_worker) +
           profile->nodes.count * (sizeof(struct call_node) + sizeof(uint16_t)) +
           node_index_cost(&profile->children);
}

int profile_check_memory(const struct env *env, size_t bytes, struct error *err)
{
    return memory_check(env, "a profile's functions and call paths", bytes, err);
}

int profile_seal(struct profile *profile, size_t *cost, struct error *err)
{
    assert(!profile->sealed);
    profile->sealed = true;
    if (profile->folded) {
        static const char fold[] = "the call tree shows the deeper ones at that depth";
        problems_add(&profile->problems, SEVERITY_NOTE, "", NOWHERE,
                     "calls nest more than %d deep; %s", DEEPEST_NODE, fold);
        buf_printf(&profile->remarks, "Calls nest more than %d deep; %s.\n", DEEPEST_NODE, fold);
    }
    if (!name_folders(profile) || profile->remarks.failed)
        return FAIL_MEMORY(err);
    node_index_release(&profile->children);
    for (size_t i = 0; i < profile->metrics.count; i++)
        seal_metric(profile, &profile->metrics.items[i]);
    *cost += profile_cost(profile);
    return problems_check(&profile->problems, err);
}

static void divide_peaks(struct peaks *peaks, double divisor)
{
    peaks->of_workers.value /= divisor;
    peaks->of_ranks.value /= divisor;
    peaks->last_rank.value /= divisor;
}

static void divide_function(struct function_cost *cost, double divisor)
{
    double *const figures[] = {&cost->exclusive,      &cost->inclusive,  &cost->idle_exclusive,
                               &cost->idle_inclusive, &cost->spread.min, &cost->spread.max,
                               &cost->spread.mean};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] /= divisor;
    cost->spread.squares /= divisor * divisor;
    divide_peaks(&cost->all, divisor);
    divide_peaks(&cost->busy, divisor);
}

void profile_divide(struct profile *profile, double divisor)
{
    assert(profile->sealed && divisor > 0);
    for (size_t m = 0; m < profile->metrics.count; m++) {
        struct metric *metric = &profile->metrics.items[m];
        metric->total /= divisor;
        for (size_t i = 0; i < metric->functions.count; i++)
            divide_function(&metric->functions.items[i], divisor);
        for (size_t i = 0; i < metric->nodes.count; i++)
            metric->nodes.items[i].exclusive /= divisor;
        for (size_t i = 0; i < metric->lines.count; i++)
            metric->lines.items[i].value /= divisor;
        for (size_t i = 0; i < metric->workers.count; i++) {
            metric->workers.items[i].total /= divisor;
            metric->workers.items[i].waiting /= divisor;
        }
    }
}

const struct metric *profile_metric(const struct profile *profile, const char *folder)
{
    assert(profile->sealed);
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (strcmp(profile->metrics.items[i].folder, folder) == 0)
            return &profile->metrics.items[i];
    return NULL;
}

double metric_seconds(const struct metric *metric)
{
    static const struct {
        const char *unit;
        double seconds;
    } units[] = {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(metric->unit, units[i].unit) == 0)
            return units[i].seconds;
    return 0;
}

static void release_metric(struct metric *metric)
{
    free(metric->functions.items);
    free(metric->nodes.items);
    free(metric->lines.items);
    free(metric->workers.items);
    map_release(&metric->function_at);
    map_release(&metric->node_at);
    map_release(&metric->line_at);
}

void profile_release(struct profile *profile)
{
    for (size_t i = 0; i < profile->metrics.count; i++)
        release_metric(&profile->metrics.items[i]);
    for (size_t i = 0; i < profile->presence.count; i++) {
        number_set_release(&profile->presence.items[i].ranks);
        number_set_release(&profile->presence.items[i].threads);
    }
    problems_release(&profile->problems);
    buf_release(&profile->remarks);
    function_table_release(&profile->functions);
    strtab_release(&profile->files);
    strtab_release(&profile->counter_names);
    strtab_release(&profile->metric_names);
    strtab_release(&profile->folders);
    node_index_release(&profile->children);
    arena_release(&profile->arena);
    free(profile->workers.items);
    free(profile->presence.items);
    free(profile->nodes.items);
    free(profile->metrics.items);
    free(profile->counters.items);
    free(profile->depths.items);
    *profile = (struct profile){0};
}
