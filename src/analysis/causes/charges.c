/*
 * The backward sweep. A wait is charged to its delayer's extra work and to the delayer's own waits,
 * which come earlier. So when the sweep reaches a wait, all the waiting that it caused is known.
 */
#include "analysis/causes/causes.h"

#include "analysis/causes/delay_log.h"

#include <stdlib.h>

/* Each nanosecond that the worker waited since `from` has caused `rate` more of waiting. */
struct claim {
    int64_t from;
    double rate;
};

struct claims {
    struct claim *items; /* ascending */
    size_t count, capacity;
    double rate; /* of all */
};

struct sweep {
    struct claims *claims; /* by worker */
    charge_visitor *visit;
    void *arg;
};

static bool add_claim(struct claims *claims, struct claim claim)
{
    if (!ARRAY_RESERVE(claims, 1))
        return false;
    size_t at;
    BISECT(at, claims->count, claims->items[at].from < claim.from);
    if (at == claims->count || claims->items[at].from != claim.from) {
        memmove(&claims->items[at + 1], &claims->items[at], (claims->count++ - at) * sizeof claim);
        claims->items[at] = (struct claim){claim.from};
    }
    claims->items[at].rate += claim.rate;
    claims->rate += claim.rate;
    return true;
}

/* The waiting that a wait has caused. Claims that reach no further back are dropped. */
static double settle(struct claims *claims, int64_t start, int64_t end)
{
    double caused = 0;
    for (; claims->count && claims->items[claims->count - 1].from >= start; claims->count--) {
        const struct claim *last = &claims->items[claims->count - 1];
        caused += last->rate * (double)MAX(end - last->from, 0);
        claims->rate -= last->rate;
    }
    claims->rate = claims->count ? MAX(claims->rate, 0) : 0;
    return caused + claims->rate * (double)(end - start);
}

static int take_delay(void *arg, const struct delay *delay, const struct delay_part *parts,
                      struct error *err)
{
    const struct sweep *sweep = arg;
    if (delay->ns == 0)
        return 0;
    const double caused = settle(&sweep->claims[delay->waiter], delay->end - delay->ns, delay->end);
    const double further = delay->total > 0 ? caused / delay->total : 0;
    if (delay->passed_on > 0 && !add_claim(&sweep->claims[delay->delayer],
                                           (struct claim){delay->from, delay->scale + further}))
        return FAIL_MEMORY(err);
    for (const struct delay_part *part = parts; part < parts + delay->part_count; part++) {
        const struct charge charge = {delay->delayer, (uint32_t)part->site,    part->at,
                                      part->ns,       delay->scale * part->ns, further * part->ns};
        if (sweep->visit(sweep->arg, &charge, err) < 0)
            return error_code(err);
    }
    return 0;
}

int causes_visit(const struct causes *causes, charge_visitor *visit, void *arg, struct error *err)
{
    const size_t workers = causes->trace->worker_count;
    struct sweep sweep = {array_new(workers, sizeof *sweep.claims), visit, arg};
    if (!sweep.claims)
        return FAIL_MEMORY(err);
    const int status = delay_log_backwards(&causes->delays, take_delay, &sweep, err);
    for (size_t i = 0; i < workers; i++)
        free(sweep.claims[i].items);
    free(sweep.claims);
    return status;
}
