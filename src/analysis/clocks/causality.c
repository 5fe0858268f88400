#include "analysis/clocks/causality.h"

#include "base/hash.h"
#include "base/number.h"

#include <stdlib.h>

enum {
    /* About what a message costs while its two ends are being matched. */
    BYTES_PER_MESSAGE = 96,
    MOST_PASSES = 16,
    /* Relaxation may always take so many rounds, and more until it has looked at so many bounds. */
    LEAST_ROUNDS = 256,
    MOST_LOOKS = 1 << 28
};

/* The least time from send to receive, on the ranks' own clocks. */
struct bound {
    uint32_t sender, receiver; /* indexes into the ranks */
    int64_t fastest;
};

struct matching {
    struct env *env;
    const struct calls *calls;
    const struct rank_workers *ranks;
    struct map rank_index;  /* + 1 */
    uint64_t pass, passes;  /* each pass matches the messages whose hash leaves that remainder */
    pthread_mutex_t lock;   /* guards all below */
    struct map waiting;     /* from a message's id to the time of the end that came first */
    struct map bound_index; /* + 1 */
    ARRAY(struct bound) bounds;
};

struct one_rank {
    struct matching *matching;
    uint32_t index;
};

static bool tighten(struct matching *matching, struct bound bound)
{
    uint64_t *index =
        map_put(&matching->bound_index, (uint64_t)bound.sender << 32 | bound.receiver);
    if (!index || (!*index && !ARRAY_PUSH(&matching->bounds, bound)))
        return false;
    *index = *index ? *index : matching->bounds.count;
    struct bound *known = &matching->bounds.items[*index - 1];
    known->fastest = MIN(known->fastest, bound.fastest);
    return true;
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
    uint64_t *other = map_find(&matching->waiting, id);
    bool enough;
    if (other) {
        const uint32_t there = (uint32_t)*peer - 1;
        const int64_t then = (int64_t)*other;
        map_remove(&matching->waiting, id);
        enough = tighten(
            matching,
            event->kind == EVENT_SEND
                ? (struct bound){own->index, there, subtract_saturating(then, event->time)}
                : (struct bound){there, own->index, subtract_saturating(event->time, then)});
    } else {
        other = map_put(&matching->waiting, id);
        enough = other != NULL;
        if (other)
            *other = (uint64_t)event->time;
    }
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

static int find_bounds(struct matching *matching, size_t rank_count, struct error *err)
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

static int compare_bounds(const void *a, const void *b)
{
    const struct bound *left = a, *right = b;
    return left->sender != right->sender ? COMPARE(left->sender, right->sender)
                                         : COMPARE(left->receiver, right->receiver);
}

/* Puts the receiver's shift at least `lead` above the sender's, if it may. True if one has moved.
 */
typedef bool mover(const struct clocks *clocks, const struct bound *bound, int64_t lead,
                   int64_t *shifts);

static bool move_unplaced_sender(const struct clocks *clocks, const struct bound *bound,
                                 int64_t lead, int64_t *shifts)
{
    const int64_t most = subtract_saturating(shifts[bound->receiver], lead);
    if (clocks->ranks[bound->sender].source != CLOCK_NONE || shifts[bound->sender] <= most)
        return false;
    shifts[bound->sender] = most;
    return true;
}

static bool move_receiver(const struct clocks *clocks, const struct bound *bound, int64_t lead,
                          int64_t *shifts)
{
    (void)clocks;
    const int64_t least = add_saturating(shifts[bound->sender], lead);
    if (shifts[bound->receiver] >= least)
        return false;
    shifts[bound->receiver] = least;
    return true;
}

/* Bellman and Ford's relaxation, sweeping both ways in turn. False if it does not come to rest. */
static bool relax(const struct matching *matching, const struct clocks *clocks, mover *move,
                  int64_t margin, int64_t *shifts)
{
    const size_t count = matching->bounds.count;
    const size_t most_rounds = MIN(clocks->rank_count, LEAST_ROUNDS + MOST_LOOKS / (count + 1));
    for (size_t round = 0; round <= most_rounds; round++) {
        bool moved = false;
        for (size_t i = 0; i < count; i++) {
            const struct bound *bound = &matching->bounds.items[round % 2 ? count - 1 - i : i];
            moved |= move(clocks, bound, subtract_saturating(margin, bound->fastest), shifts);
        }
        if (!moved)
            return true;
    }
    return false;
}

/*
 * Finds shifts by which each message takes at least `margin` ticks. False if the bounds contradict
 * each other. Ranks with no other evidence give way first, or one whose clock is far ahead would
 * drag its receivers away from the ranks that they are known to agree with.
 */
static bool solve(const struct matching *matching, const struct clocks *clocks, int64_t margin,
                  int64_t *shifts)
{
    for (size_t i = 0; i < clocks->rank_count; i++)
        shifts[i] = clocks->ranks[i].shift;
    return relax(matching, clocks, move_unplaced_sender, margin, shifts) &&
           relax(matching, clocks, move_receiver, margin, shifts);
}

static void apply(const struct matching *matching, struct clocks *clocks, int64_t *shifts)
{
    /* Within one tick the merge might put a receive first, so leave one if there is room. */
    if (!solve(matching, clocks, 1, shifts) && !solve(matching, clocks, 0, shifts))
        return;
    /* Only the differences matter, so the best-placed rank keeps its clock. */
    size_t anchor = 0;
    for (size_t i = 0; i < clocks->rank_count; i++)
        anchor = clocks->ranks[i].source < clocks->ranks[anchor].source ? i : anchor;
    const int64_t moved = subtract_saturating(shifts[anchor], clocks->ranks[anchor].shift);
    for (size_t i = 0; i < matching->bounds.count; i++) {
        const uint32_t ends[] = {matching->bounds.items[i].sender,
                                 matching->bounds.items[i].receiver};
        for (size_t j = 0; j < COUNT_OF(ends); j++)
            clocks->ranks[ends[j]].source = MIN(clocks->ranks[ends[j]].source, CLOCK_MESSAGES);
    }
    for (size_t i = 0; i < clocks->rank_count; i++)
        if (clocks->ranks[i].source != CLOCK_NONE)
            clocks->ranks[i].shift = subtract_saturating(shifts[i], moved);
}

int causality_enforce(struct env *env, const struct calls *calls, const struct rank_workers *ranks,
                      struct clocks *clocks, struct error *err)
{
    struct matching matching = {env, calls, ranks, .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t *shifts = array_new(clocks->rank_count, sizeof *shifts);
    const int result = shifts ? find_bounds(&matching, clocks->rank_count, err) : FAIL_MEMORY(err);
    if (result == 0 && matching.bounds.count) {
        array_sort(matching.bounds.items, matching.bounds.count, sizeof(struct bound),
                   compare_bounds);
        apply(&matching, clocks, shifts);
    }
    free(shifts);
    free(matching.bounds.items);
    map_release(&matching.bound_index);
    map_release(&matching.rank_index);
    return result;
}
