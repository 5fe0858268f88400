/* Merges a worker's profile into the run's. Each step returns false if memory is out. */
#include "model/profile/profile.h"

#include "model/profile/entry_index.h"

#include <math.h>
#include <stdlib.h>

/* The incoming worker's ids, as the merged profile's. */
struct merging {
    struct profile *profile;
    const struct worker_profile *incoming;
    uint32_t worker;
    uint32_t *metrics, *functions, *nodes;
};

/*
 * A library's own thread never calls MPI. It is known by its main loop or, where the tool could not
 * name that, by having run nothing that was measured.
 */
static bool is_idle(struct profile *profile, const struct worker_profile *incoming)
{
    const size_t count = incoming->functions.specs.count;
    bool calls_mpi = false, serves = false, only_overhead = count > 0;
    for (size_t i = 0; i < count; i++) {
        const struct call_type call = incoming->functions.specs.items[i].call;
        calls_mpi |= call.paradigm == PARADIGM_MPI;
        serves |= call.kind == CALL_SERVICE_LOOP;
        only_overhead &= call.kind == CALL_TRACER_OVERHEAD;
    }
    profile->uses_mpi |= calls_mpi;
    if (incoming->id.thread == 0 || incoming->id.thread == NO_THREAD || calls_mpi)
        return false;
    return serves || (profile->uses_mpi && only_overhead);
}

static bool merge_worker(struct profile *profile, const struct worker_profile *incoming)
{
    const struct merged_worker worker = {
        incoming->id, arena_copy(&profile->arena, str_of(incoming->file ? incoming->file : "")),
        is_idle(profile, incoming)};
    const size_t count = profile->workers.count;
    profile->rank_count += !count || profile->workers.items[count - 1].id.rank != worker.id.rank;
    return worker.file && ARRAY_PUSH(&profile->workers, worker);
}

struct metric *profile_declare(struct profile *profile, struct str name, const char *unit)
{
    assert(!profile->sealed);
    const uint32_t id = strtab_add(&profile->metric_names, name);
    if (id == STRTAB_NONE)
        return NULL;
    if (id == profile->metrics.count) {
        const struct metric metric = {.name = strtab_get(&profile->metric_names, id),
                                      .unit = arena_copy(&profile->arena, str_of(unit))};
        if (!metric.unit || !ARRAY_PUSH(&profile->metrics, metric))
            return NULL;
    }
    return &profile->metrics.items[id];
}

static bool merge_metric(const struct merging *merging, uint32_t local)
{
    const struct worker_profile *incoming = merging->incoming;
    struct metric *metric =
        profile_declare(merging->profile, strtab_get(&incoming->metrics, local),
                        strtab_get(&incoming->texts, incoming->units.items[local]).data);
    if (!metric)
        return false;
    merging->metrics[local] = (uint32_t)(metric - merging->profile->metrics.items);

    const struct worker_cost cost = incoming->costs[local];
    if (cost.total == 0 && cost.waiting == 0)
        return true;
    metric->total += cost.total;
    while (metric->workers.count < merging->worker)
        if (!ARRAY_PUSH(&metric->workers, (struct worker_cost){0}))
            return false;
    return ARRAY_PUSH(&metric->workers, cost);
}

static bool note_presence(struct profile *profile, struct number_set *set, uint32_t number)
{
    profile->presence_cost -= number_set_cost(set);
    const bool added = number_set_add(set, number);
    profile->presence_cost += number_set_cost(set);
    return added;
}

static bool merge_function(const struct merging *merging, uint32_t local)
{
    struct profile *profile = merging->profile;
    const struct worker worker = merging->incoming->id;
    const uint32_t id =
        function_table_copy(&profile->functions, &merging->incoming->functions, local);
    if (id == STRTAB_NONE ||
        (id == profile->presence.count &&
         !ARRAY_PUSH(&profile->presence, (struct presence){NO_NUMBERS, NO_NUMBERS})))
        return false;
    merging->functions[local] = id;
    struct presence *presence = &profile->presence.items[id];
    return note_presence(profile, &presence->ranks, worker.rank) &&
           (worker.thread == NO_THREAD ||
            note_presence(profile, &presence->threads, worker.thread));
}

static bool merge_node(const struct merging *merging, size_t local)
{
    struct profile *profile = merging->profile;
    struct call_node node = merging->incoming->nodes.items[local];
    node.function = merging->functions[node.function];
    uint16_t depth = 0;
    if (node.parent != ROOT_NODE) {
        node.parent = merging->nodes[node.parent];
        if (profile->depths.items[node.parent] == DEEPEST_NODE) {
            node.parent = profile->nodes.items[node.parent].parent;
            profile->folded = true;
        }
        depth = (uint16_t)(profile->depths.items[node.parent] + 1);
    }
    assert(depth <= DEEPEST_NODE);
    const size_t count = profile->nodes.count;
    const size_t at = node_index_find(&profile->children, profile->nodes.items, count, node);
    if (at == SIZE_MAX || (at == count && (!ARRAY_PUSH(&profile->nodes, node) ||
                                           !ARRAY_PUSH(&profile->depths, depth))))
        return false;
    merging->nodes[local] = (uint32_t)at;
    return true;
}

static bool merge_charge(const struct merging *merging, const struct worker_figure *charge)
{
    struct metric *metric = &merging->profile->metrics.items[merging->metrics[charge->metric]];
    const uint32_t node = merging->nodes[charge->subject];
    const size_t count = metric->nodes.count;
    const size_t at = node < count && metric->nodes.items[node].node == node
                          ? node
                          : entry_index(&metric->node_at, node, node, count);
    if (at == SIZE_MAX ||
        (at == count && !ARRAY_PUSH(&metric->nodes, (struct node_cost){.node = node})))
        return false;
    metric->nodes.items[at].calls += charge->calls;
    metric->nodes.items[at].exclusive += charge->exclusive;
    return true;
}

static struct peak higher(const struct profile *profile, struct peak a, struct peak b)
{
    const struct merged_worker *workers = profile->workers.items;
    if (a.value != b.value)
        return a.value > b.value ? a : b;
    return worker_compare(workers[a.worker].id, workers[b.worker].id) < 0 ? a : b;
}

static void peaks_add(const struct profile *profile, struct peaks *peaks, struct peak own)
{
    const struct merged_worker *workers = profile->workers.items;
    peaks->of_workers = higher(profile, own, peaks->of_workers);
    if (workers[peaks->last_rank.worker].id.rank == workers[own.worker].id.rank) {
        peaks->last_rank.value += own.value;
    } else {
        peaks->of_ranks = higher(profile, peaks->last_rank, peaks->of_ranks);
        peaks->last_rank = own;
    }
}

struct peak profile_peak(const struct profile *profile, const struct peaks *peaks)
{
    return profile_compares_ranks(profile) ? higher(profile, peaks->last_rank, peaks->of_ranks)
                                           : peaks->of_workers;
}

static bool merge_statement(const struct merging *merging, const struct worker_figure *statement)
{
    const struct profile *profile = merging->profile;
    const uint32_t worker = merging->worker;
    struct metric *metric = &profile->metrics.items[merging->metrics[statement->metric]];
    const struct peaks none = {{-INFINITY, worker}, {-INFINITY, worker}, {0, worker}};
    const uint32_t id = merging->functions[statement->subject];
    const struct function_cost fresh = {.function = id, .all = none, .busy = none};
    const size_t count = metric->functions.count;
    const size_t at = id < count && metric->functions.items[id].function == id
                          ? id
                          : entry_index(&metric->function_at, id, id, count);
    if (at == SIZE_MAX || (at == count && !ARRAY_PUSH(&metric->functions, fresh)))
        return false;

    struct function_cost *cost = &metric->functions.items[at];
    const double value = statement->exclusive;
    cost->calls += statement->calls;
    cost->exclusive += value;
    cost->inclusive += statement->inclusive;
    if (profile->workers.items[worker].idle) {
        cost->idle_calls += statement->calls;
        cost->idle_exclusive += value;
        cost->idle_inclusive += statement->inclusive;
    } else {
        peaks_add(profile, &cost->busy, (struct peak){value, worker});
    }
    peaks_add(profile, &cost->all, (struct peak){value, worker});
    tally_join(&cost->spread, (struct tally){1, value, value, value, 0});
    return true;
}

static bool merge_line(const struct merging *merging, const struct worker_line *line)
{
    struct profile *profile = merging->profile;
    struct metric *metric = &profile->metrics.items[merging->metrics[line->metric]];
    const uint32_t file =
        strtab_add(&profile->files, strtab_get(&merging->incoming->texts, line->file));
    uint64_t *at =
        file == STRTAB_NONE ? NULL : map_put(&metric->line_at, (uint64_t)file << 32 | line->line);
    if (!at || (!*at && !ARRAY_PUSH(&metric->lines, (struct line_cost){file, line->line, 0})))
        return false;
    if (!*at)
        *at = metric->lines.count;
    metric->lines.items[*at - 1].value += line->value;
    return true;
}

static bool merge_counter(struct profile *profile, const struct worker_profile *incoming,
                          uint32_t local)
{
    const uint32_t id =
        strtab_add(&profile->counter_names, strtab_get(&incoming->counter_names, local));
    if (id == STRTAB_NONE ||
        (id == profile->counters.count && !ARRAY_PUSH(&profile->counters, (struct tally){0})))
        return false;
    tally_join(&profile->counters.items[id], incoming->counters.items[local]);
    return true;
}

static bool merge_all(const struct merging *merging)
{
    const struct worker_profile *incoming = merging->incoming;
    bool ok = merge_worker(merging->profile, incoming);
    for (uint32_t i = 0; ok && i < incoming->units.count; i++)
        ok = merge_metric(merging, i);
    for (uint32_t i = 0; ok && i < incoming->functions.specs.count; i++)
        ok = merge_function(merging, i);
    for (size_t i = 0; ok && i < incoming->nodes.count; i++)
        ok = merge_node(merging, i);
    for (size_t i = 0; ok && i < incoming->charges.count; i++)
        ok = merge_charge(merging, &incoming->charges.items[i]);
    for (size_t i = 0; ok && i < incoming->statements.count; i++)
        ok = merge_statement(merging, &incoming->statements.items[i]);
    for (size_t i = 0; ok && i < incoming->lines.count; i++)
        ok = merge_line(merging, &incoming->lines.items[i]);
    for (uint32_t i = 0; ok && i < incoming->counters.count; i++)
        ok = merge_counter(merging->profile, incoming, i);
    return ok;
}

int profile_add(struct profile *profile, struct worker_profile *incoming, struct error *err)
{
    assert(!profile->sealed);
    const int result = worker_profile_finish(incoming, err);
    if (result < 0)
        return result;
    problems_join(&profile->problems, &incoming->problems);
    if (incoming->absent)
        return 0;
    const size_t metrics = incoming->units.count, functions = incoming->functions.specs.count;
    uint32_t *ids = array_new(metrics + functions + incoming->nodes.count, sizeof *ids);
    const bool ok =
        ids && merge_all(&(struct merging){profile, incoming, (uint32_t)profile->workers.count, ids,
                                           ids + metrics, ids + metrics + functions});
    free(ids);
    return ok ? 0 : FAIL_MEMORY(err);
}
