/* Messages, collectives and one-sided calls, with their peers as world ranks. */
#include "formats/otf2/translation.h"

/* How EZTrace writes MPI_PROC_NULL: as the library's own negative constant. */
#define LEAST_NON_RANK ((uint64_t)INT32_MAX + 1)

static int64_t byte_count(uint64_t word)
{
    return word > INT64_MAX ? UNKNOWN_BYTES : (int64_t)word;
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

int take_message(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t peer = record->words[1], communicator = record->words[2];
    const uint32_t tag = (uint32_t)record->words[3];
    const struct id_list *group;
    if (peer >= LEAST_NON_RANK)
        return 0;
    if (peers_group(t, communicator, &group, err) < 0)
        return error_code(err);
    const bool is_send = record->kind == RECORD_SEND;
    struct event event = {.kind = is_send ? EVENT_SEND : EVENT_RECV,
                          .name =
                              trace_name(t->trace, str_of(is_send ? "MPI_SEND" : "MPI_RECV"), 0),
                          .bytes = byte_count(record->words[4]),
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
    if (stamp_event(t, &event, record->words[0], err) < 0)
        return error_code(err);
    const uint64_t *request = record->count > 5 ? &record->words[5] : NULL;
    if (!is_send)
        return requests_receive(&t->requests, request, &event, err);
    return request ? requests_begin(&t->requests, *request, &event, err)
                   : requests_write(&t->requests, &event, err);
}

int take_send_done(struct translator *t, const struct record *record, struct error *err)
{
    struct event link = link_event(t, LINK_COMPLETE, record->words[1] + 1);
    requests_end(&t->requests, record->words[1], nanoseconds(t, record->words[0]), &link.integer);
    return emit_event(t, &link, record->words[0], err);
}

/* Sets `channel`, `peer` and `bytes`, unless the communicator is not defined or has two groups. */
static int describe_collective(struct translator *t, uint64_t id, const struct record *record,
                               struct event *event, struct error *err)
{
    const uint64_t root = record->words[2];
    const uint64_t *groups = map_find(&t->definitions->communicators, id);
    const struct id_list *group = groups ? group_of(t, (uint32_t)*groups) : NULL;
    if (!group || *groups >> 32 != NO_ID)
        return 0;
    uint64_t *index = map_put(&t->communicators, id);
    if (!index)
        return FAIL_MEMORY(err);
    if (!*index)
        *index = t->communicators.count;
    event->channel = (uint32_t)*index;
    event->peer = root < LEAST_NON_RANK ? world_rank(t, group, root) : NO_ROOT;
    event->bytes = byte_count(record->words[3]);
    return 0;
}

int take_collective(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t id = record->kind == RECORD_COLLECTIVE_END
                            ? record->words[1]
                            : defined(&t->definitions->windows, record->words[1]);
    return describe_collective(t, id, record, &t->collective, err);
}

int take_join(struct translator *t, const struct record *record, struct error *err)
{
    struct event link = link_event(t, LINK_JOIN, record->words[1] + 1);
    link.peer = NO_ROOT;
    link.tag = CALL_SOME_TO_SOME;
    if (stamp_event(t, &link, record->words[0], err) < 0)
        return error_code(err);
    return requests_begin(&t->requests, record->words[1], &link, err);
}

int take_join_done(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t request = record->words[4];
    int64_t age;
    struct event *join = requests_end(&t->requests, request, 0, &age);
    if (join && join->kind == EVENT_LINK) {
        join->tag = call_type_of_word(record->words[5]).kind;
        if (describe_collective(t, record->words[1], record, join, err) < 0)
            return error_code(err);
    }
    struct event link = link_event(t, LINK_COMPLETE, request + 1);
    return emit_event(t, &link, record->words[0], err);
}

int take_partners(struct translator *t, const struct record *record, struct error *err)
{
    const struct id_list *group = group_of(t, record->words[1]);
    for (size_t i = 0; group && i < group->count; i++) {
        struct event link = link_event(t, LINK_PARTNER, 0);
        link.peer = t->definitions->ids.items[group->first + i];
        if (emit_event(t, &link, record->words[0], err) < 0)
            return error_code(err);
    }
    return 0;
}
