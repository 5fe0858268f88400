#include "views/overview/stacks.h"

#include "analysis/hangs/places.h"
#include "analysis/trace/ending.h"
#include "base/escape.h"
#include "base/hash.h"
#include "views/text/human.h"

#include <stdlib.h>

struct stacks {
    const struct timeline *timeline;
    uint64_t *keys; /* by worker of the timeline; 0 for one that is left out */
};

static const struct trace_worker *worker_at(const struct timeline *timeline, size_t index)
{
    return &timeline->trace->workers[timeline->workers[index]];
}

static bool leads_rank(const struct timeline *timeline, size_t index)
{
    return index == 0 ||
           worker_at(timeline, index - 1)->id.rank != worker_at(timeline, index)->id.rank;
}

/* Every rank is listed, and its further threads only if they are in a call. */
static int find_key(void *arg, size_t index, struct error *err)
{
    const struct stacks *stacks = arg;
    struct ending ending = {0};
    const int result =
        ending_find(&ending, stacks->timeline, stacks->timeline->workers[index], err);
    if (result == 0 && (ending.stack.count || leads_rank(stacks->timeline, index))) {
        uint64_t key = hash_u64(ending.kind, ending.signal);
        for (size_t i = 0; i < ending.stack.count; i++)
            key = hash_u64(key, ending.stack.items[i]);
        stacks->keys[index] = key | 1;
    }
    ending_release(&ending);
    return result;
}

static void add_stack(const struct trace *trace, const struct ending *ending, struct buf *out)
{
    static const char *const kinds[] = {
        [ENDING_COMPLETE] = "the trace is complete",
        [ENDING_SIGNAL] = "ended by ",
        [ENDING_CLOSED] = "the trace was closed here",
        [ENDING_SNAPSHOT] = "the trace ends here",
        [ENDING_FLUSH] = "the trace was last written here, and later events are missing",
        [ENDING_WINDOW] = "at the end of the window",
        [ENDING_EMPTY] = "no events"};
    buf_text(out, kinds[ending->kind]);
    if (ending->kind == ENDING_SIGNAL)
        escape_plain(out, strtab_get(&trace->names, ending->signal));
    buf_text(out,
             ending->stack.count || ending->kind == ENDING_EMPTY ? "\n" : "; no call is open\n");
    for (size_t i = 0; i < ending->stack.count; i++) {
        buf_text(out, "    ");
        escape_plain(out, strtab_get(&trace->names, ending->stack.items[i]));
        buf_char(out, '\n');
    }
}

/* Either the first worker of each rank, or all the others. */
static int add_places(const struct stacks *stacks, bool leaders, struct buf *out, struct error *err)
{
    const struct timeline *timeline = stacks->timeline;
    struct places places = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < timeline->worker_count; i++)
        if (stacks->keys[i] && leads_rank(timeline, i) == leaders &&
            !places_add(&places, stacks->keys[i], worker_at(timeline, i)->id, i))
            result = FAIL_MEMORY(err);
    places_sort(&places);
    struct ending ending = {0};
    for (size_t i = 0; result == 0 && i < places.count; i++) {
        const struct shared_place *place = &places.items[i];
        result = ending_find(&ending, timeline, timeline->workers[place->first], err);
        buf_text(out, out->size ? "\n" : "");
        ranks_heading(out, &place->ranks, leaders ? NULL : &place->threads);
        add_stack(timeline->trace, &ending, out);
    }
    ending_release(&ending);
    places_release(&places);
    return result;
}

int trace_stacks(const struct timeline *timeline, struct buf *out, struct error *err)
{
    struct stacks stacks = {timeline, array_new(timeline->worker_count, sizeof *stacks.keys)};
    if (!stacks.keys)
        return FAIL_MEMORY(err);
    int result =
        pool_for(timeline->scope.env->cpus, timeline->worker_count, find_key, &stacks, err);
    if (result == 0)
        result = add_places(&stacks, true, out, err);
    if (result == 0)
        result = add_places(&stacks, false, out, err);
    free(stacks.keys);
    return result;
}
