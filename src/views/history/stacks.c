/* stacks.txt: the ranks that are in the same place, together; the smallest sets first. */
#include "views/history/views.h"

#include "analysis/hangs/places.h"
#include "base/escape.h"
#include "base/hash.h"
#include "views/text/human.h"

#include <inttypes.h>

/* The marks of a place: what its ranks do not have in common. */
enum {
    SEVERAL_GROUPS = 1 << 0,
    SEVERAL_PEERS = 1 << 1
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
    const struct history_rank *ranks = history->ranks.items;
    for (size_t i = 0; i < history->ranks.count; i++) {
        struct shared_place *place = places_add(places, key_of(history, &ranks[i]),
                                                (struct worker){ranks[i].rank, NO_THREAD}, i);
        if (!place)
            return false;
        const struct history_operation *first = &ranks[place->first].current;
        place->marks |= (ranks[i].current.group != first->group ? SEVERAL_GROUPS : 0) |
                        (ranks[i].current.peer != first->peer ? SEVERAL_PEERS : 0);
    }
    places_sort(places);
    return true;
}

static void add_operation(const struct history *history, const struct shared_place *place,
                          struct buf *out)
{
    static const char *const states[] = {[OPERATION_ENTERED] = "last entered ",
                                         [OPERATION_QUEUED] = "not finished: ",
                                         [OPERATION_STARTED] = "started and not finished: ",
                                         [OPERATION_FINISHED] = "last finished "};
    const struct history_operation *current = &history->ranks.items[place->first].current;
    const bool several_groups = place->marks & SEVERAL_GROUPS;
    const struct signature *called = &history->signatures.items[current->signature];
    const struct history_group *group = &history->groups.items[current->group];
    buf_text(out, states[current->state]);
    escape_plain(out, str_of(called->name));
    if (is_collective_kind(called->kind))
        buf_printf(out, " %" PRIu64, current->sequence);
    else if (current->peer != NO_PEER && !(place->marks & SEVERAL_PEERS))
        buf_printf(out, " %s rank %" PRIu32, called->kind == OPERATION_SEND ? "to" : "from",
                   current->peer);
    buf_text(out, several_groups ? " in their groups" : " in group ");
    if (!several_groups)
        escape_plain(out, str_of(group->name));
    if (group->description[0]) {
        buf_text(out, " (");
        escape_plain(out, str_of(group->description));
        buf_char(out, ')');
    }
    buf_text(out, called->sizes[0] ? ", " : "");
    escape_plain(out, str_of(called->sizes));
}

static void add_place(const struct history *history, const struct shared_place *place,
                      struct buf *out)
{
    const struct history_rank *first = &history->ranks.items[place->first];
    ranks_heading(out, &place->ranks, NULL);
    if (first->has_current)
        add_operation(history, place, out);
    else
        buf_text(out, "no operation in the dump");
    buf_char(out, '\n');
    for (struct str rest = str_of(first->stack); rest.size;) {
        buf_text(out, "    ");
        escape_plain(out, str_take_until(&rest, '\n'));
        buf_char(out, '\n');
    }
}

int history_stacks(const struct history *history, struct buf *out, struct error *err)
{
    struct places places = {0};
    const bool fits = gather(history, &places);
    if (history->unrecorded.count) {
        ranks_heading(out, &history->unrecorded, NULL);
        buf_text(out, "no usable dump\n");
    }
    for (size_t i = 0; i < places.count; i++) {
        buf_text(out, out->size ? "\n" : "");
        add_place(history, &places.items[i], out);
    }
    places_release(&places);
    return fits ? 0 : FAIL_MEMORY(err);
}
