/* stacks.txt: the ranks that are in the same place, together; the smallest sets first. */
#include "views/history/views.h"

#include "base/escape.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>

struct place_of_ranks {
    const struct history_rank *first;
    struct ranges ranks;
    size_t count;
    bool several_groups, several_peers;
};

struct places {
    struct place_of_ranks *items;
    size_t count, capacity;
};

/* Groups of one description, such as all tensor groups, count as one place. */
static uint64_t key_of(const struct history *history, const struct history_rank *rank)
{
    if (!rank->has_current)
        return 0;
    const struct history_operation *current = &rank->current;
    const struct history_group *group = &history->groups.items[current->group];
    const uint64_t key = hash_text(0, group->description[0] ? group->description : group->name);
    return hash_text(
        hash_u64(hash_u64(key + current->state, current->sequence), current->signature),
        rank->stack);
}

static bool gather(const struct history *history, struct places *places)
{
    struct map indexes = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < history->ranks.count; i++) {
        const struct history_rank *rank = &history->ranks.items[i];
        uint64_t *index = map_put(&indexes, key_of(history, rank));
        if (index && !*index && ARRAY_PUSH(places, (struct place_of_ranks){rank}))
            *index = places->count;
        fits = index && *index && places->items;
        if (!fits)
            break;
        struct place_of_ranks *place = &places->items[*index - 1];
        place->count++;
        place->several_groups |= rank->current.group != place->first->current.group;
        place->several_peers |= rank->current.peer != place->first->current.peer;
        fits = ranges_add(&place->ranks, rank->rank, rank->rank);
    }
    map_release(&indexes);
    return fits;
}

static int compare_places(const void *a, const void *b)
{
    const struct place_of_ranks *left = a, *right = b;
    return left->count != right->count ? COMPARE(left->count, right->count)
                                       : COMPARE(left->first->rank, right->first->rank);
}

static void add_ranks(const struct ranges *ranks, struct buf *out)
{
    buf_text(out, ranges_size(ranks) == 1 ? "Rank " : "Ranks ");
    ranges_format(ranks, out);
    buf_text(out, ": ");
}

static void add_operation(const struct history *history, const struct place_of_ranks *place,
                          struct buf *out)
{
    static const char *const states[] = {[OPERATION_ENTERED] = "last entered ",
                                         [OPERATION_QUEUED] = "not finished: ",
                                         [OPERATION_STARTED] = "started and not finished: ",
                                         [OPERATION_FINISHED] = "last finished "};
    const struct history_operation *current = &place->first->current;
    const struct signature *called = &history->signatures.items[current->signature];
    const struct history_group *group = &history->groups.items[current->group];
    buf_text(out, states[current->state]);
    escape_plain(out, str_of(called->name));
    if (is_collective_kind(called->kind))
        buf_printf(out, " %" PRIu64, current->sequence);
    else if (current->peer != NO_PEER && !place->several_peers)
        buf_printf(out, " %s rank %" PRIu32, called->kind == OPERATION_SEND ? "to" : "from",
                   current->peer);
    buf_text(out, place->several_groups ? " in their groups" : " in group ");
    if (!place->several_groups)
        escape_plain(out, str_of(group->name));
    if (group->description[0]) {
        buf_text(out, " (");
        escape_plain(out, str_of(group->description));
        buf_char(out, ')');
    }
    buf_text(out, called->sizes[0] ? ", " : "");
    escape_plain(out, str_of(called->sizes));
}

static void add_place(const struct history *history, const struct place_of_ranks *place,
                      struct buf *out)
{
    add_ranks(&place->ranks, out);
    if (place->first->has_current)
        add_operation(history, place, out);
    else
        buf_text(out, "no operation in the dump");
    buf_char(out, '\n');
    for (struct str rest = str_of(place->first->stack); rest.size;) {
        buf_text(out, "    ");
        escape_plain(out, str_take_until(&rest, '\n'));
        buf_char(out, '\n');
    }
}

int history_stacks(const struct history *history, struct buf *out, struct error *err)
{
    struct places places = {0};
    const bool fits = gather(history, &places);
    array_sort(places.items, places.count, sizeof *places.items, compare_places);
    if (history->unrecorded.count) {
        add_ranks(&history->unrecorded, out);
        buf_text(out, "no usable dump\n");
    }
    for (size_t i = 0; i < places.count; i++) {
        buf_text(out, out->size ? "\n" : "");
        add_place(history, &places.items[i], out);
        ranges_release(&places.items[i].ranks);
    }
    free(places.items);
    return fits ? 0 : FAIL_MEMORY(err);
}
