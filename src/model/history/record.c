/* Takes one rank's record into the history. Until it is finished, `rank` fields hold ranks. */
#include "model/history/record.h"

#include "base/hash.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* After a longer gap in a member's numbers, only what follows is kept. */
    LONGEST_GAP = 64
};

struct track {
    struct history_member member;
    struct buf signatures;
};

struct adding {
    struct history *history;
    const struct rank_record *record;
    struct track *tracks; /* one for each of the record's groups */
    struct map channels;  /* those with an unfinished transfer */
    bool failed;
};

static bool is_unfinished(const struct recorded_operation *operation)
{
    return operation->state == OPERATION_QUEUED || operation->state == OPERATION_STARTED;
}

size_t record_current(const struct rank_record *record)
{
    assert(record->operation_count);
    size_t at = 0;
    while (at + 1 < record->operation_count && !is_unfinished(&record->operations[at]))
        at++;
    return at;
}

static const char *keep(struct adding *adding, struct str text)
{
    struct strtab *texts = &adding->history->texts;
    const uint32_t id = text.size ? strtab_add(texts, text) : STRTAB_NONE;
    adding->failed |= text.size && id == STRTAB_NONE;
    return id == STRTAB_NONE ? "" : strtab_get(texts, id).data;
}

/* Groups that were split from one parent may share a name, so the members are part of the key. */
static uint32_t add_group(struct adding *adding, const struct recorded_group *recorded)
{
    struct history *history = adding->history;
    const struct ranges *ranks = &recorded->ranks;
    const uint64_t name = hash_bytes(0, recorded->name.data, recorded->name.size);
    uint64_t *id = map_put(&history->group_ids,
                           hash_bytes(name, ranks->items, ranks->count * sizeof *ranks->items));
    if (!id || !ARRAY_RESERVE(&history->groups, 1)) {
        adding->failed = true;
        return 0;
    }
    if (!*id) {
        struct history_group *group = &history->groups.items[history->groups.count++];
        *group = (struct history_group){keep(adding, recorded->name), "", .listed = ranks->count};
        adding->failed |= !ranges_join(&group->ranks, ranks);
        history->ranges_cost += group->ranks.capacity * sizeof *ranks->items;
        *id = history->groups.count;
    }
    struct history_group *group = &history->groups.items[*id - 1];
    if (str_compare(recorded->description, str_of(group->description)) > 0)
        group->description = keep(adding, recorded->description); /* the same in any order */
    group->everyone |= recorded->everyone && !group->listed;
    group->miscounted |= recorded->miscounted;
    return (uint32_t)*id - 1;
}

static uint32_t add_signature(struct adding *adding, const struct recorded_operation *operation)
{
    struct history *history = adding->history;
    uint64_t key =
        hash_bytes(operation->terms + operation->kind, operation->name.data, operation->name.size);
    key = hash_bytes(key, operation->sizes.data, operation->sizes.size);
    uint64_t *id = map_put(&history->signature_ids, key);
    if (id && !*id) {
        const struct signature signature = {keep(adding, operation->name),
                                            keep(adding, operation->sizes), operation->terms,
                                            operation->kind};
        if (ARRAY_PUSH(&history->signatures, signature))
            *id = history->signatures.count;
    }
    adding->failed |= !id || !*id;
    return id && *id ? (uint32_t)*id - 1 : NO_SIGNATURE;
}

static struct history_operation in_full(struct adding *adding,
                                        const struct recorded_operation *operation)
{
    return (struct history_operation){.group = adding->tracks[operation->group].member.group,
                                      .signature = add_signature(adding, operation),
                                      .sequence = operation->sequence,
                                      .peer = operation->peer,
                                      .state = operation->state,
                                      .batched = operation->batched,
                                      .time = operation->time,
                                      .timeout = operation->timeout};
}

/* Makes room for that number at the track's end. A repeated number replaces the one before. */
static void advance(struct track *track, uint64_t sequence)
{
    struct history_member *member = &track->member;
    if (!member->first || sequence < member->entered || sequence - member->entered > LONGEST_GAP) {
        *member = (struct history_member){
            .group = member->group,
            .rank = member->rank,
            .placed = true,
            .restarted = member->restarted || (member->first && sequence < member->entered),
            .first = sequence,
            .finished = sequence - 1};
        track->signatures.size = 0;
    } else if (sequence == member->entered && !track->signatures.failed) {
        track->signatures.size -= sizeof(uint32_t);
    } else {
        const uint32_t none = NO_SIGNATURE;
        for (uint64_t skipped = member->entered + 1; skipped < sequence; skipped++)
            buf_add(&track->signatures, &none, sizeof none);
    }
    member->entered = sequence;
}

static void add_collective(struct adding *adding, const struct recorded_operation *operation)
{
    assert(operation->sequence >= 1 && operation->sequence <= INT64_MAX);
    struct track *track = &adding->tracks[operation->group];
    struct history_member *member = &track->member;
    const uint32_t signature = add_signature(adding, operation);
    advance(track, operation->sequence);
    buf_add(&track->signatures, &signature, sizeof signature);
    const bool meeting = operation->kind == OPERATION_MEETING;
    if (operation->state == OPERATION_FINISHED) {
        member->finished = operation->sequence;
        member->first_unmet = 0;
        if (meeting)
            member->met = operation->sequence;
    } else if (meeting && !member->first_unmet) {
        member->first_unmet = operation->sequence;
    }
}

static void add_transfer(struct adding *adding, const struct recorded_operation *operation)
{
    struct history *history = adding->history;
    const uint32_t group = adding->tracks[operation->group].member.group;
    history->groups.items[group].has_transfers = true;
    if (!is_unfinished(operation))
        return;
    const uint64_t channel = (uint64_t)operation->peer << 32 | operation->group << 1 |
                             (operation->kind == OPERATION_SEND);
    uint64_t *seen = map_put(&adding->channels, channel);
    adding->failed |= !seen;
    if (!seen || (*seen)++)
        return;
    const struct history_transfer transfer = {adding->record->rank, in_full(adding, operation)};
    adding->failed |= !ARRAY_PUSH(&history->transfers, transfer);
}

static void note_time(struct history_rank *rank, int64_t time)
{
    if (!time)
        return;
    if (!rank->first_time)
        rank->first_time = rank->last_time = time;
    rank->last_pause = time - rank->last_time;
    rank->longest_pause = MAX(rank->longest_pause, rank->last_pause);
    rank->last_time = time;
}

static void add_operations(struct adding *adding)
{
    const struct rank_record *record = adding->record;
    struct history_rank rank = {.rank = record->rank,
                                .complete = record->complete,
                                .unrecorded_transfers = record->unrecorded_transfers,
                                .written = record->written,
                                .has_current = record->operation_count,
                                .stack = keep(adding, record->stack),
                                .function = keep(adding, record->function),
                                .location = keep(adding, record->location)};
    for (size_t i = 0; i < record->operation_count && !adding->failed; i++) {
        const struct recorded_operation *operation = &record->operations[i];
        assert(operation->group < record->group_count);
        if (is_collective_kind(operation->kind))
            add_collective(adding, operation);
        else
            add_transfer(adding, operation);
        adding->history->blind |= operation->state == OPERATION_ENTERED;
        note_time(&rank, operation->time);
    }
    if (rank.has_current)
        rank.current = in_full(adding, &record->operations[record_current(record)]);
    adding->failed |= !ARRAY_PUSH(&adding->history->ranks, rank);
}

static void add_member(struct adding *adding, struct track *track, uint64_t count)
{
    struct history_member *member = &track->member;
    adding->failed |= track->signatures.failed;
    if (member->first) {
        member->packed_signatures = keep(adding, buf_str(&track->signatures));
    } else if (count) {
        member->placed = true;
        member->entered = member->finished = count;
    }
    if (member->placed)
        adding->failed |= !ARRAY_PUSH(&adding->history->members, *member);
}

int history_expect(struct history *history, const struct ranges *ranks, struct error *err)
{
    return ranges_join(&history->named, ranks) ? 0 : FAIL_MEMORY(err);
}

int history_add(struct history *history, const struct rank_record *record, struct error *err)
{
    struct adding adding = {history, record, array_new(record->group_count, sizeof(struct track))};
    if (!adding.tracks)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < record->group_count; i++)
        adding.tracks[i].member =
            (struct history_member){add_group(&adding, &record->groups[i]), record->rank};
    if (!adding.failed)
        add_operations(&adding);
    for (size_t i = 0; i < record->group_count; i++) {
        add_member(&adding, &adding.tracks[i], record->groups[i].count);
        buf_release(&adding.tracks[i].signatures);
    }
    free(adding.tracks);
    map_release(&adding.channels);
    if (adding.failed)
        return FAIL_MEMORY(err);
    return history->claim ? claim_raise(history->claim, history_cost(history), err) : 0;
}
