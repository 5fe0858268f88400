/*
 * The backward sweep. A wait is charged to its delayer's extra work and to the delayer's own waits,
 * which come earlier. So when the sweep reaches a wait, all the waiting that it caused is known.
 */
#include "analysis/causes/causes.h"

#include "analysis/causes/delay_log.h"

#include <stdlib.h>

/* An amount of waiting, and the part of it that is a loss. */
struct waiting {
    double all, loss;
};

/* Each nanosecond that the worker waited since `from` has caused `rate` more of waiting. */
struct claim {
    int64_t from;
    struct waiting rate;
};

struct claims {
    struct claim *items; /* ascending */
    size_t count, capacity;
    struct waiting rate; /* of all */
};

struct sweep {
    struct claims *claims; /* by worker */
    charge_visitor *visit;
    void *arg;
};

/* Rounding must not leave less than nothing. */
static void add_times(struct waiting *sum, struct waiting amount, double factor)
{
    sum->all = MAX(sum->all + amount.all * factor, 0);
    sum->loss = MAX(sum->loss + amount.loss * factor, 0);
}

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
    add_times(&claims->items[at].rate, claim.rate, 1);
    add_times(&claims->rate, claim.rate, 1);
    return true;
}

/* The waiting that a wait has caused. Claims that reach no further back are dropped. */
static struct waiting settle(struct claims *claims, int64_t start, int64_t end)
{
    struct waiting caused = {0};
    for (; claims->count && claims->items[claims->count - 1].from >= start; claims->count--) {
        const struct claim *last = &claims->items[claims->count - 1];
        add_times(&caused, last->rate, (double)MAX(end - last->from, 0));
        add_times(&claims->rate, last->rate, -1);
    }
    if (claims->count == 0)
        claims->rate = (struct waiting){0};
    add_times(&caused, claims->rate, (double)(end - start));
    return caused;
}

static int take_delay(void *arg, const struct delay *delay, const struct delay_part *parts,
                      struct error *err)
{
    const struct sweep *sweep = arg;
    if (delay->ns == 0)
        return 0;
    const struct waiting caused =
        settle(&sweep->claims[delay->waiter], delay->end - delay->ns, delay->end);
    if (delay->total <= 0)
        return 0;
    const double loss = caused.loss + (delay->expected ? 0 : delay->scale * delay->total);
    const double further = caused.all / delay->total, by_work = loss * delay_work_share(delay);
    if (delay->passed_on > 0) {
        const struct waiting rate = {delay->scale + further, (loss - by_work) / delay->passed_on};
        if (!add_claim(&sweep->claims[delay->delayer], (struct claim){delay->from, rate}))
            return FAIL_MEMORY(err);
    }
    const double work = delay->total - delay->passed_on;
    for (const struct delay_part *part = parts; part < parts + delay->part_count; part++) {
        const struct charge charge = {.worker = delay->delayer,
                                      .site = (uint32_t)part->site,
                                      .at = part->at,
                                      .extra = part->ns,
                                      .short_term = delay->scale * part->ns,
                                      .long_term = further * part->ns,
                                      .loss = work > 0 ? by_work * part->ns / work : 0};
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
