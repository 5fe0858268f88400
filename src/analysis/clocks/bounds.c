#include "analysis/clocks/bounds.h"

#include "base/hash.h"
#include "base/number.h"

#include <stdlib.h>

enum {
    /* About what a message costs while its two ends are being matched. */
    BYTES_PER_MESSAGE = 96,
    MOST_PASSES = 16,
    /* A cell of a three-dimensional grid has 26 neighbours, so a stencil needs one search. */
    MOST_KEPT = 32
};

/* A rank's tightest bounds as a sender, or as a receiver. The order of offers does not matter. */
struct tightest {
    struct bound *items;
    size_t count, capacity;
};

struct matching {
    struct env *env;
    const struct calls *calls;
    const struct rank_workers *ranks;
    const int64_t *shifts;
    struct map rank_index; /* + 1 */
    uint64_t pass, passes; /* each pass matches the messages whose hash leaves that remainder */
    pthread_mutex_t lock;  /* guards all below */
    struct map waiting;    /* from a message's id to the time of the end that came first */
    struct tightest *sent, *received; /* by rank */
    bool dropped;
};

struct one_rank {
    struct matching *matching;
    uint32_t index;
};

static int by_ranks(const void *a, const void *b)
{
    const struct bound *left = a, *right = b;
    return left->sender != right->sender ? COMPARE(left->sender, right->sender)
                                         : COMPARE(left->receiver, right->receiver);
}

static int64_t shifted(const struct matching *matching, const struct bound *bound)
{
    return subtract_saturating(add_saturating(bound->fastest, matching->shifts[bound->receiver]),
                               matching->shifts[bound->sender]);
}

static bool is_tighter(const struct matching *matching, const struct bound *a,
                       const struct bound *b)
{
    const int64_t left = shifted(matching, a), right = shifted(matching, b);
    return left != right ? left < right : by_ranks(a, b) < 0;
}

static bool offer(struct matching *matching, struct tightest *kept, struct bound bound)
{
    for (size_t i = 0; i < kept->count; i++) {
        if (by_ranks(&kept->items[i], &bound) == 0) {
            kept->items[i].fastest = MIN(kept->items[i].fastest, bound.fastest);
            return true;
        }
    }
    if (kept->count < MOST_KEPT)
        return ARRAY_PUSH(kept, bound);
    struct bound *loosest = kept->items;
    for (size_t i = 1; i < kept->count; i++)
        loosest = is_tighter(matching, loosest, &kept->items[i]) ? &kept->items[i] : loosest;
    if (is_tighter(matching, &bound, loosest))
        *loosest = bound;
    matching->dropped = true;
    return true;
}

static bool add_end(struct matching *matching, uint64_t id, const struct event *event, uint32_t own,
                    uint32_t peer)
{
    uint64_t *other = map_find(&matching->waiting, id);
    if (!other) {
        other = map_put(&matching->waiting, id);
        if (other)
            *other = (uint64_t)event->time;
        return other != NULL;
    }
    const int64_t then = (int64_t)*other;
    map_remove(&matching->waiting, id);
    const struct bound bound =
        event->kind == EVENT_SEND
            ? (struct bound){own, peer, subtract_saturating(then, event->time)}
            : (struct bound){peer, own, subtract_saturating(event->time, then)};
    return offer(matching, &matching->sent[bound.sender], bound) &&
           offer(matching, &matching->received[bound.receiver], bound);
}

static int match(void *arg, size_t thread, const struct event *event, uint32_t number,
                 struct error *err)
{
    (void)thread;
    const struct one_rank *own = arg;
    struct matching *matching = own->matching;
    const uint64_t *peer = map_find(&matching->rank_index, event->peer);
    if (!peer || *peer - 1 == own->index)
        return 0;
    const uint64_t id =
        message_id(matching->calls, matching->ranks[own->index].rank, event, number);
    if (matching->passes > 1 && hash_u64(0, id) % matching->passes != matching->pass)
        return 0;
    pthread_mutex_lock(&matching->lock);
    const bool enough = add_end(matching, id, event, own->index, (uint32_t)*peer - 1);
    pthread_mutex_unlock(&matching->lock);
    return enough ? 0 : FAIL_MEMORY(err);
}

static int match_rank(void *arg, size_t index, struct error *err)
{
    struct one_rank own = {arg, (uint32_t)index};
    const struct message_sink sink = {match, NULL, &own};
    return messages_read(own.matching->env, own.matching->calls, &own.matching->ranks[index], &sink,
                         err);
}

static int match_all(struct matching *matching, size_t rank_count, struct error *err)
{
    uint64_t ends = 0;
    for (size_t i = 0; i < matching->calls->trace->worker_count; i++)
        ends += matching->calls->workers[i].totals.messages;
    for (size_t i = 0; i < rank_count; i++) {
        uint64_t *index = map_put(&matching->rank_index, matching->ranks[i].rank);
        if (!index)
            return FAIL_MEMORY(err);
        *index = i + 1;
    }
    /*
     * So that memory is bounded, a large trace takes several passes, and of a huge one only a
     * sample is matched. The budget is fixed, since the shifts must not depend on memory=.
     */
    const uint64_t budget = UINT64_C(128) << 20;
    matching->passes = ends / 2 * BYTES_PER_MESSAGE / budget + 1;
    int result = 0;
    for (; result == 0 && ends && matching->pass < MIN(matching->passes, MOST_PASSES);
         matching->pass++) {
        result = pool_for(matching->env->cpus, rank_count, match_rank, matching, err);
        map_release(&matching->waiting);
    }
    return result;
}

static bool add_bounds(struct bounds *bounds, const struct tightest *kept, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < kept[i].count; j++)
            if (!ARRAY_PUSH(bounds, kept[i].items[j]))
                return false;
    array_sort(bounds->items, bounds->count, sizeof *bounds->items, by_ranks);
    size_t distinct = 0;
    for (size_t i = 0; i < bounds->count; i++)
        if (!distinct || by_ranks(&bounds->items[distinct - 1], &bounds->items[i]) != 0)
            bounds->items[distinct++] = bounds->items[i];
    bounds->count = distinct;
    return true;
}

int bounds_find(struct bounds *bounds, struct env *env, const struct calls *calls,
                const struct rank_workers *ranks, const int64_t *shifts, size_t rank_count,
                struct error *err)
{
    struct tightest *kept = array_new(2 * rank_count, sizeof *kept);
    if (!kept)
        return FAIL_MEMORY(err);
    struct matching matching = {env,
                                calls,
                                ranks,
                                shifts,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .sent = kept,
                                .received = kept + rank_count};
    int result = match_all(&matching, rank_count, err);
    if (result == 0 && !add_bounds(bounds, kept, 2 * rank_count))
        result = FAIL_MEMORY(err);
    bounds->complete = !matching.dropped;
    for (size_t i = 0; i < 2 * rank_count; i++)
        free(kept[i].items);
    free(kept);
    map_release(&matching.rank_index);
    return result;
}
