#include "analysis/waits/waits.h"

#include "analysis/waits/state.h"

#include "base/hash.h"

/* Pairs of workers can be many more than workers. */
enum {
    MOST_WAIT_ROWS = 1 << 19
};

int64_t wait_length(const struct rank *rank, const struct call *waiter, int64_t until)
{
    const int64_t start = MAX(waiter->enter, rank->from);
    const int64_t end = MIN(MIN(waiter->leave, until), rank->to);
    return end > start ? end - start : 0;
}

int wait_add(struct walk *walk, enum wait_kind kind, const struct call *waiter, uint32_t waited_for,
             int64_t ns, struct error *err)
{
    if (ns == 0 || waiter->worker == waited_for)
        return 0;
    walk->call_times[waiter->name] = subtract_saturating(walk->call_times[waiter->name], ns);

    const uint32_t parts[] = {waiter->worker, waited_for, waiter->name, waiter->caller, kind};
    const uint64_t key = hash_bytes(0, parts, sizeof parts);
    uint64_t *row = map_find(&walk->wait_rows, key);
    if (!row) {
        if (walk->waits.count == MOST_WAIT_ROWS) {
            walk->stats.unlisted_waits = add_saturating(walk->stats.unlisted_waits, ns);
            return 0;
        }
        row = map_put(&walk->wait_rows, key);
        const struct wait wait = {waiter->worker, waited_for, waiter->name, waiter->caller, kind};
        if (!row || !ARRAY_PUSH(&walk->waits, wait))
            return FAIL_MEMORY(err);
        *row = walk->waits.count - 1;
    }
    struct wait *wait = &walk->waits.items[*row];
    wait->count++;
    wait->ns = add_saturating(wait->ns, ns);
    return 0;
}

int wait_extend(struct walk *walk, struct rank *rank, enum wait_kind kind, uint32_t waited_for,
                int64_t until, struct error *err)
{
    struct completion *completion = &rank->completion;
    struct call rest = completion->thread->call;
    rest.enter = completion->waited_until;
    completion->waited_until = MAX(rest.enter, MIN(until, rest.leave));
    completion->is_tied = true;
    return wait_add(walk, kind, &rest, waited_for, wait_length(rank, &rest, until), err);
}

int wait_in_probe(struct walk *walk, struct rank *rank, enum wait_kind kind, uint32_t waited_for,
                  int64_t until, struct error *err)
{
    struct call *probe = &rank->completion.thread->probe;
    const int64_t ns = wait_length(rank, probe, until);
    if (ns && call_polls(probe->kind))
        call_sum_add(&walk->stats.inferences[INFERRED_POLLING], probe->name, ns);
    const int status = wait_add(walk, kind, probe, waited_for, ns, err);
    probe->enter = MAX(probe->enter, MIN(until, probe->leave));
    return status;
}

void call_sum_add(struct call_sum *sum, uint32_t name, int64_t ns)
{
    if (sum->count++ == 0 || ns > sum->longest) {
        sum->longest = ns;
        sum->name = name;
    }
    sum->ns = add_saturating(sum->ns, ns);
}

void call_sum_count(struct call_sum *sum, const struct rank *rank, const struct call *call)
{
    if (call->leave >= rank->from && call->enter <= rank->to)
        call_sum_add(sum, call->name, wait_length(rank, call, INT64_MAX));
}

void doubt_add(struct walk *walk, enum doubt doubt, const struct rank *rank,
               const struct call *call)
{
    const int64_t ns = wait_length(rank, call, INT64_MAX);
    call_sum_count(&walk->stats.doubts[doubt], rank, call);
    walk->stats.doubt = add_saturating(walk->stats.doubt, ns);
    walk->call_times[call->name] = subtract_saturating(walk->call_times[call->name], ns);
}

static int largest_first(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    const int orders[] = {COMPARE(b->ns, a->ns),
                          COMPARE(a->worker, b->worker),
                          COMPARE(a->waited_for, b->waited_for),
                          COMPARE(a->kind, b->kind),
                          COMPARE(a->function, b->function),
                          COMPARE(a->caller, b->caller)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void waits_sort(struct walk *walk)
{
    array_sort(walk->waits.items, walk->waits.count, sizeof(struct wait), largest_first);
}
