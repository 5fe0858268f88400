#include "formats/otf2/events.h"

#include "base/clock.h"
#include "model/spooled_trace.h"

#include <inttypes.h>
#include <stdio.h>

/* How EZTrace writes MPI_PROC_NULL: as the library's own negative constant. */
#define LEAST_NON_RANK ((uint64_t)INT32_MAX + 1)

/* Times are held within some 70 years of the first tick, so that differences cannot overflow. */
#define FURTHEST_TIME (INT64_C(1) << 61)

enum {
    MOST_OPEN_REQUESTS = 1 << 20
};

static int64_t nanoseconds(const struct definitions *definitions, uint64_t tick)
{
    __extension__ __int128 ns = tick;
    ns -= definitions->first_tick;
    if (definitions->resolution != SECOND)
        ns = ns * SECOND / definitions->resolution;
    return (int64_t)MAX(MIN(ns, FURTHEST_TIME), -FURTHEST_TIME);
}

static int emit(struct translator *t, struct event *event, uint64_t tick, struct error *err)
{
    if (event->name == STRTAB_NONE)
        return FAIL_MEMORY(err);
    event->time = nanoseconds(t->definitions, tick);
    return spool_event(t->writer, event, err);
}

/*
 * The trace's name for a string, or for "KIND ID" if that is not defined. `recorded` is what the
 * definition says of a region, and NULL for a metric.
 */
static uint32_t name_of(struct translator *t, uint64_t string, uint64_t id,
                        const struct call_type *recorded)
{
    char fallback[48];
    const char *text = definitions_string(t->definitions, string);
    if (!text) {
        snprintf(fallback, sizeof fallback, "%s %" PRIu64, recorded ? "region" : "metric", id);
        t->unnamed++;
    }
    const struct str name = str_trim_end(str_of(text ? text : fallback));
    return recorded ? trace_call_name(t->trace, name, call_type_recorded(name, *recorded))
                    : trace_name(t->trace, name, 0);
}

static uint32_t region_name(struct translator *t, uint64_t region)
{
    uint64_t *known = map_put(&t->names, region);
    if (known && !*known) {
        const uint64_t facts = defined(&t->definitions->regions, region);
        const struct call_type recorded = call_type_of_word(facts >> 32);
        *known = name_of(t, (uint32_t)facts, region, &recorded) + 1u;
    }
    return known ? (uint32_t)*known - 1 : STRTAB_NONE;
}

static int take_call(struct translator *t, const struct record *record, struct error *err)
{
    const bool by_context =
        record->kind == RECORD_ENTER_CONTEXT || record->kind == RECORD_LEAVE_CONTEXT;
    const uint64_t id = record->words[1];
    struct event event = {.kind = EVENT_ENTER};
    if (record->kind == RECORD_LEAVE || record->kind == RECORD_LEAVE_CONTEXT) {
        event = t->collective;
        event.kind = EVENT_LEAVE;
        t->collective = (struct event){0};
        t->calls++;
    }
    event.name = region_name(t, by_context ? defined(&t->definitions->contexts, id) : id);
    return emit(t, &event, record->words[0], err);
}

static const struct id_list *group_of(const struct translator *t, uint64_t id)
{
    return definitions_list(t->definitions, &t->definitions->groups, id);
}

/* The world rank behind a rank in a group; NO_ID if there is none. */
static uint32_t world_rank(const struct translator *t, const struct id_list *group, uint64_t rank)
{
    if (!group)
        return NO_ID;
    if (group->kind == GROUP_SELF)
        return t->location->worker.rank;
    if (group->kind == GROUP_LOCAL_RANKS)
        rank = rank < group->count ? t->definitions->ids.items[group->first + rank] : NO_ID;
    return rank < t->definitions->world.count ? (uint32_t)rank : NO_ID;
}

static bool has_member(const struct translator *t, const struct id_list *group, uint32_t rank)
{
    for (size_t i = 0; i < group->count; i++)
        if (t->definitions->ids.items[group->first + i] == rank)
            return true;
    return group->kind == GROUP_SELF;
}

/* On an inter-communicator, peers are in the group that this rank is not in. */
static int peers_group(struct translator *t, uint64_t communicator, const struct id_list **group,
                       struct error *err)
{
    const uint64_t *groups = map_find(&t->definitions->communicators, communicator);
    *group = groups ? group_of(t, (uint32_t)*groups) : NULL;
    if (!*group || *groups >> 32 == NO_ID)
        return 0;
    enum {
        NOT_LOOKED_UP,
        OUTSIDE,
        INSIDE
    };
    uint64_t *membership = map_put(&t->memberships, (uint32_t)*groups);
    if (!membership)
        return FAIL_MEMORY(err);
    if (*membership == NOT_LOOKED_UP)
        *membership = has_member(t, *group, t->location->worker.rank) ? INSIDE : OUTSIDE;
    if (*membership == INSIDE)
        *group = group_of(t, *groups >> 32);
    return 0;
}

static int take_post(struct translator *t, uint64_t request, struct error *err)
{
    /* EZTrace never ends them. If one that is forgotten does end, its order is not known. */
    if (t->posted.count == MOST_OPEN_REQUESTS) {
        map_release(&t->posted);
        t->forgot_posts = true;
    }
    uint64_t *post = map_put(&t->posted, request);
    if (!post)
        return FAIL_MEMORY(err);
    *post = ++t->posts;
    return 0;
}

/*
 * MPI pairs receives with sends in the order in which they were posted, and rankfs in that in which
 * they complete. The two differ if a receive completes in a later call than one posted after it.
 */
static int check_receive_order(struct translator *t, const struct event *event,
                               const struct record *record, struct error *err)
{
    const uint64_t *request = record->count > 5 ? &record->words[5] : NULL;
    const uint64_t *posted = request ? map_find(&t->posted, *request) : NULL;
    const uint64_t post = posted ? *posted : ++t->posts;
    if (posted)
        map_remove(&t->posted, *request);
    else if (request && t->forgot_posts)
        t->trace->exact_channels = false;
    /* The newest post that has completed, above the call in which it did. */
    uint64_t *newest = map_put(&t->completed, (uint64_t)event->peer << 32 | event->channel);
    if (!newest)
        return FAIL_MEMORY(err);
    if ((uint32_t)post > *newest >> 32)
        *newest = post << 32 | (uint32_t)t->calls;
    else if ((uint32_t)*newest != (uint32_t)t->calls)
        t->trace->exact_channels = false;
    return 0;
}

static int take_message(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t peer = record->words[1], communicator = record->words[2];
    const uint32_t tag = (uint32_t)record->words[3];
    const struct id_list *group;
    if (peer >= LEAST_NON_RANK)
        return 0;
    if (peers_group(t, communicator, &group, err) < 0)
        return error_code(err);
    const bool is_send = record->kind == RECORD_SEND;
    struct event event = {
        .kind = is_send ? EVENT_SEND : EVENT_RECV,
        .name = trace_name(t->trace, str_of(is_send ? "MPI_SEND" : "MPI_RECV"), 0),
        .bytes = record->words[4] > INT64_MAX ? UNKNOWN_BYTES : (int64_t)record->words[4],
        .peer = world_rank(t, group, peer),
        .tag = (int32_t)tag};
    if (event.peer == NO_ID) {
        t->unaddressed++;
        return 0;
    }
    uint64_t *channel = map_put(&t->channels, communicator << 32 | tag);
    if (!channel)
        return FAIL_MEMORY(err);
    if (!*channel)
        *channel = t->channels.count;
    event.channel = (uint32_t)*channel - 1;
    if (!is_send && check_receive_order(t, &event, record, err) < 0)
        return error_code(err);
    return emit(t, &event, record->words[0], err);
}

static int take_collective(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t id = record->words[1], root = record->words[2];
    const uint64_t *groups = map_find(&t->definitions->communicators, id);
    const struct id_list *group = groups ? group_of(t, (uint32_t)*groups) : NULL;
    if (!group || *groups >> 32 != NO_ID)
        return 0;
    uint64_t *index = map_put(&t->communicators, id);
    if (!index)
        return FAIL_MEMORY(err);
    if (!*index)
        *index = t->communicators.count;
    t->collective.channel = (uint32_t)*index;
    t->collective.peer = root < LEAST_NON_RANK ? world_rank(t, group, root) : NO_ROOT;
    return 0;
}

static int take_values(struct translator *t, const struct record *record, struct error *err)
{
    const struct definitions *all = t->definitions;
    const uint64_t *use = map_find(&all->counter_set_uses, record->words[1]);
    const struct id_list *set =
        definitions_list(all, &all->counter_sets, use ? *use : record->words[1]);
    for (size_t i = 0; 2 * i + 3 < record->count; i++) {
        const uint64_t kind = record->words[2 * i + 2], bits = record->words[2 * i + 3];
        const uint64_t counter = set && i < set->count ? all->ids.items[set->first + i] : NO_ID;
        struct event event = {.kind = EVENT_VALUE,
                              .name = name_of(t, defined(&all->counters, counter), i, NULL),
                              .value_type = kind == VALUE_KIND_REAL ? VALUE_REAL : VALUE_INTEGER,
                              .integer = (int64_t)bits};
        if (kind == VALUE_KIND_UNSIGNED && bits > INT64_MAX) {
            event.value_type = VALUE_REAL;
            event.real = (double)bits;
        }
        if (emit(t, &event, record->words[0], err) < 0)
            return error_code(err);
    }
    return 0;
}

static int take_mark(struct translator *t, const struct record *record, struct error *err)
{
    static const char *const names[MARK_KINDS] = {
        "PROGRAM_BEGIN", "PROGRAM_END",    "THREAD_BEGIN",   "THREAD_END",
        "BUFFER_FLUSH",  "MEASUREMENT_ON", "MEASUREMENT_OFF"};
    struct event event = {
        .kind = EVENT_MARK,
        .name = trace_name(t->trace, str_of(names[record->words[1] % MARK_KINDS]), 0)};
    return emit(t, &event, record->words[0], err);
}

int translator_take(struct translator *t, const struct record *record, struct error *err)
{
    switch (record->kind) {
    case RECORD_ENTER:
    case RECORD_LEAVE:
    case RECORD_ENTER_CONTEXT:
    case RECORD_LEAVE_CONTEXT:
        return take_call(t, record, err);
    case RECORD_SEND:
    case RECORD_RECV:
        return take_message(t, record, err);
    case RECORD_RECV_POSTED:
        return take_post(t, record->words[1], err);
    case RECORD_COLLECTIVE_END:
        return take_collective(t, record, err);
    case RECORD_VALUES:
        return take_values(t, record, err);
    case RECORD_MARK:
        return take_mark(t, record, err);
    default:
        return 0;
    }
}

void translator_begin(struct translator *t, const struct location *location,
                      struct spool_writer *writer)
{
    map_release(&t->names);
    map_release(&t->channels);
    map_release(&t->communicators);
    map_release(&t->memberships);
    map_release(&t->posted);
    map_release(&t->completed);
    t->location = location;
    t->writer = writer;
    t->collective = (struct event){0};
    t->posts = t->calls = t->unnamed = t->unaddressed = 0;
    t->forgot_posts = false;
}

void translator_end(struct translator *t)
{
    if (t->unnamed)
        problems_add(&t->trace->problems, SEVERITY_ERROR, t->location->events->file.path, NOWHERE,
                     "some regions or metrics are not defined, and go by their numbers");
    if (t->unaddressed)
        problems_add(&t->trace->problems, SEVERITY_ERROR, t->location->events->file.path, NOWHERE,
                     "messages whose communicator or peer is not defined are left out: %" PRIu64,
                     t->unaddressed);
}

void translator_release(struct translator *t)
{
    struct map *const maps[] = {&t->names,       &t->channels, &t->communicators,
                                &t->memberships, &t->posted,   &t->completed};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_release(maps[i]);
}
