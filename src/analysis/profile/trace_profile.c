#include "analysis/profile/trace_profile.h"

#include "analysis/trace/cursor.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "model/profile/parts.h"
#include "run/memory_limit.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_NODE_COST = 192 /* of one call path, on its way into the merged profile */
};

/* A node of one worker's tree, by the trace's names. Node 0 stands for no call. */
struct visited {
    uint32_t parent, name;
    uint32_t last_child; /* the one entered last, which in a loop is often the next */
    uint32_t in_profile;
    uint64_t calls;
    int64_t exclusive; /* ns */
};

struct walk_counter {
    uint32_t name;
    struct tally tally;
};

struct walk {
    ARRAY(struct visited) nodes;
    struct map children, counter_at;
    ARRAY(struct walk_counter) counters;
    uint32_t at;
    int64_t since;
};

static bool enter(struct walk *walk, uint32_t name)
{
    uint32_t child = walk->nodes.items[walk->at].last_child;
    if (!child || walk->nodes.items[child].name != name) {
        uint64_t *known = map_put(&walk->children, (uint64_t)walk->at << 32 | name);
        if (!known)
            return false;
        if (!*known) {
            *known = walk->nodes.count;
            if (!ARRAY_PUSH(&walk->nodes, (struct visited){.parent = walk->at, .name = name}))
                return false;
        }
        child = walk->nodes.items[walk->at].last_child = (uint32_t)*known;
    }
    walk->nodes.items[child].calls++;
    walk->at = child;
    return true;
}

static bool count_value(struct walk *walk, const struct event *event)
{
    const double value = event->value_type == VALUE_REAL ? event->real : (double)event->integer;
    if (event->value_type == VALUE_NONE || !isfinite(value))
        return true;
    uint64_t *at = map_put(&walk->counter_at, event->name);
    if (!at || (!*at && !ARRAY_PUSH(&walk->counters, (struct walk_counter){.name = event->name})))
        return false;
    if (!*at)
        *at = walk->counters.count;
    tally_join(&walk->counters.items[*at - 1].tally, (struct tally){1, value, value, value, 0});
    return true;
}

static bool follow(struct walk *walk, const struct events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        if (event->kind == EVENT_VALUE && !count_value(walk, event))
            return false;
        if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
            continue;
        struct visited *node = &walk->nodes.items[walk->at];
        node->exclusive =
            add_saturating(node->exclusive, subtract_saturating(event->time, walk->since));
        walk->since = event->time;
        if (event->kind == EVENT_LEAVE)
            walk->at = node->parent;
        else if (!enter(walk, event->name))
            return false;
    }
    return true;
}

static void fill_profile(struct worker_profile *profile, struct walk *walk,
                         const struct trace *trace)
{
    const uint32_t metric = worker_profile_metric(profile, STR("time"), "s");
    worker_profile_reserve(profile, MIN(walk->nodes.count, trace->name_info.count),
                           walk->nodes.count);
    walk->nodes.items[0].in_profile = ROOT_NODE;
    for (size_t i = 1; i < walk->nodes.count; i++) {
        struct visited *node = &walk->nodes.items[i];
        struct function_spec spec = function_of_timer(strtab_get(&trace->names, node->name));
        spec.call = trace_call(trace, node->name);
        node->in_profile = worker_profile_node(profile, walk->nodes.items[node->parent].in_profile,
                                               worker_profile_function(profile, &spec));
        worker_profile_charge(profile, node->in_profile, metric, (double)node->exclusive,
                              (double)node->calls);
        if (spec.file.size)
            worker_profile_charge_line(profile, spec.file, spec.line, metric,
                                       (double)node->exclusive);
    }
    for (size_t i = 0; i < walk->counters.count; i++)
        worker_profile_count(profile, strtab_get(&trace->names, walk->counters.items[i].name),
                             walk->counters.items[i].tally);
}

static int read_worker(const void *arg, size_t index, struct worker_profile *profile,
                       struct error *err)
{
    const struct timeline *timeline = arg;
    const struct trace_worker *worker = &timeline->trace->workers[timeline->workers[index]];
    profile->id = worker->id;
    profile->file = worker->file;

    struct walk walk = {0};
    if (!ARRAY_PUSH(&walk.nodes, (struct visited){0}))
        return FAIL_MEMORY(err);
    struct cursor cursor;
    cursor_open(&cursor, timeline, timeline->workers[index]);
    int result;
    do {
        result = cursor_next(&cursor, err);
        if (result > 0 && !follow(&walk, &cursor.batch))
            result = FAIL_MEMORY(err);
        if (result > 0 &&
            profile_check_memory(timeline->scope.env, walk.nodes.count * LEAST_NODE_COST, err) < 0)
            result = error_code(err);
    } while (result > 0);
    cursor_close(&cursor);
    map_release(&walk.children);
    memory_trim(timeline->scope.env, walk.nodes.count * LEAST_NODE_COST);
    if (result == 0)
        fill_profile(profile, &walk, timeline->trace);
    free(walk.nodes.items);
    free(walk.counters.items);
    map_release(&walk.counter_at);
    memory_trim(timeline->scope.env, walk.nodes.count * LEAST_NODE_COST);
    return result;
}

static struct part_source source_of(const void *arg, size_t index)
{
    const struct timeline *timeline = arg;
    const size_t worker = timeline->workers[index];
    const struct window window = timeline_window(timeline, worker);
    const int64_t times[] = {window.from, window.to, timeline_origin(timeline, worker)};
    const struct stream *stream = timeline->trace->workers[worker].stream;
    const size_t first = stream_seek(stream, window.from);
    const size_t end = MIN(stream_seek(stream, window.to) + 1, stream->span_count);
    return (struct part_source){worker, hash_bytes(0, times, sizeof times),
                                first < end ? stream_bytes(stream, first, end) : 0};
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct profile *profile = value;
    const struct timeline *timeline = arg;
    const struct trace *trace = timeline->trace;
    profile->counts_calls = true;
    profile->names_of_a_worker = trace->name_info.count;
    profile->of_framework = trace->recorded != NULL;
    for (uint32_t i = 0; i < trace->name_info.count; i++)
        profile->uses_mpi |= trace_call(trace, i).paradigm == PARADIGM_MPI;
    problems_join(&profile->problems, &timeline->calls->problems);

    int result = profile_declare(profile, STR("time"), "s") ? 0 : FAIL_MEMORY(err);
    const struct profile_recipe recipe = {
        .name = "trace profile",
        .version = hash_u64(timeline->scope.run->version, trace->identity),
        .count = timeline->worker_count,
        .arg = timeline,
        .source = source_of,
        .read = read_worker};
    if (result == 0)
        result = profile_read_parts(profile, &timeline->scope, &recipe, err);
    if (result == 0)
        result = profile_seal(profile, cost, err);
    if (result == 0)
        profile_divide(profile, (double)SECOND);
    return result;
}

static void release(void *value)
{
    profile_release(value);
}

const struct profile *trace_profile_get(const struct timeline *timeline, struct error *err)
{
    static const struct memo_type type = {sizeof(struct profile), build, release};
    const uint64_t key = hash_u64(scope_key(&timeline->scope), timeline->trace->identity);
    return memo_get(timeline->scope.env->models, &type, key, timeline, NULL, err);
}
