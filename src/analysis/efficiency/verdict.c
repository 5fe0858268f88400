/*
 * The largest loss in plain words. The runtime is the average useful time plus three losses:
 * imbalance up to the largest useful time, serialisation up to the critical path, and transfer.
 */
#include "analysis/efficiency/assessment.h"

#include <stdlib.h>

enum loss_kind {
    LOSS_IMBALANCE,
    LOSS_SERIALISATION,
    LOSS_TRANSFER,
    LOSS_COMMUNICATION, /* the last two, where they cannot be told apart */
    LOSS_KINDS
};

/* A loss lies between two quantities, and a third divides it into OpenMP's part and MPI's. */
static const struct loss {
    enum quantity low, middle, high;
    bool openmp_is_lower;
    const char *by_mpi, *by_openmp;
} losses[LOSS_KINDS] = {
    {AVG_USEFUL, AVG_RANK_USEFUL, MAX_USEFUL, true, "load imbalance between ranks",
     "load imbalance between OpenMP threads"},
    {MAX_USEFUL, PROCESS_PATH, CRITICAL_PATH, true,
     "serialisation (ranks waiting for each other's work)",
     "serialisation (OpenMP threads waiting for each other's work)"},
    {CRITICAL_PATH, OUTSIDE_OPENMP, RUNTIME, false, "transfer (time inside MPI itself)",
     "transfer (time inside the OpenMP runtime itself)"},
    {MAX_USEFUL, MAX_USEFUL, RUNTIME, true, "communication (serialisation or transfer)", ""},
};

struct measured_loss {
    enum loss_kind kind;
    bool by_openmp;
    double ns; /* of the larger part; negative if it is unknown */
};

static bool is_known(const struct assessment *a, enum quantity quantity)
{
    return a->values[quantity].basis != BASIS_UNKNOWN;
}

static struct measured_loss measure(const struct assessment *a, enum loss_kind kind)
{
    const struct loss *loss = &losses[kind];
    /* Without useful times, MPI's part of serialisation is still known. */
    const enum quantity low = is_known(a, loss->low) ? loss->low : loss->middle;
    if (!is_known(a, low) || !is_known(a, loss->high) ||
        (kind == LOSS_COMMUNICATION && is_known(a, CRITICAL_PATH)))
        return (struct measured_loss){.ns = -1};
    const double ns = a->values[loss->high].value - a->values[low].value;
    const double lower = a->values[loss->middle].value - a->values[low].value;
    const bool is_split = a->has_openmp && is_known(a, loss->middle);
    const bool by_openmp = is_split && (lower > ns / 2) == loss->openmp_is_lower;
    return (struct measured_loss){kind, by_openmp, MAX(is_split ? MAX(lower, ns - lower) : ns, 0)};
}

static void say_worker(const struct efficiency *result, size_t worker, struct buf *out)
{
    const struct worker id = result->timeline->trace->workers[worker].id;
    buf_printf(out, "rank %u", id.rank);
    if (result->thread_count > result->rank_count)
        buf_printf(out, " thread %u", id.thread);
}

static void say_function(const struct efficiency *result, uint32_t name, struct buf *out)
{
    enum {
        LONGEST_NAME = 200
    };
    struct str text = name == STRTAB_NONE ? STR("code outside every recorded function")
                                          : strtab_get(&result->timeline->trace->names, name);
    const bool cut = text.size > LONGEST_NAME;
    text.size = MIN(text.size, LONGEST_NAME);
    while (cut && text.size && (text.data[text.size] & 0xc0) == 0x80)
        text.size--;
    buf_printf(out, "%.*s%s", STR_ARG(text), cut ? "..." : "");
}

static void say_busiest(const struct assessment *a, struct buf *out)
{
    const struct efficiency *result = a->result;
    const struct worker_time *most = result->workers.items, *least = most;
    for (const struct worker_time *w = most; w < result->workers.items + result->workers.count;
         w++) {
        most = w->useful > most->useful ? w : most;
        least = w->useful < least->useful ? w : least;
    }
    buf_text(out, " The most work is on ");
    say_worker(result, most->worker, out);
    buf_printf(out, " (%.3g s) and the least on ", in_seconds((double)most->useful));
    say_worker(result, least->worker, out);
    buf_printf(out, " (%.3g s).", in_seconds((double)least->useful));
}

static void say_longest_wait(const struct efficiency *result, bool by_openmp, struct buf *out)
{
    for (size_t i = 0; i < result->waits.count; i++) {
        const struct wait *wait = &result->waits.items[i];
        if ((wait->kind == WAIT_OMP_BARRIER) != by_openmp)
            continue;
        buf_text(out, " The longest wait is that of ");
        say_worker(result, wait->worker, out);
        buf_text(out, " for ");
        say_worker(result, wait->waited_for, out);
        buf_printf(out, ": %.3g s in ", in_seconds((double)wait->ns));
        say_function(result, wait->function, out);
        buf_printf(out, " (%s).", wait_kind_name(wait->kind));
        return;
    }
}

static void say_critical_function(const struct efficiency *result, struct buf *out)
{
    if (!result->path.functions.count)
        return;
    const struct critical_function *top = &result->path.functions.items[0];
    buf_printf(out, " The critical path spends %.3g s in ", in_seconds((double)top->ns));
    say_function(result, top->name, out);
    buf_text(out, ", most of all on ");
    say_worker(result, top->worker, out);
    buf_char(out, '.');
}

static int say_costliest_call(const struct assessment *a, struct buf *out, struct error *err)
{
    const struct walk *walk = a->walk;
    const struct efficiency *result = a->result;
    uint32_t name = 0;
    for (uint32_t i = 0; i < strtab_count(&walk->trace->names); i++)
        name = walk->call_times[i] > walk->call_times[name] ? i : name;
    if (!strtab_count(&walk->trace->names) || walk->call_times[name] <= 0)
        return 0;
    int64_t *waited = array_new(walk->trace->worker_count, sizeof *waited);
    if (!waited)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < result->waits.count; i++) {
        const struct wait *wait = &result->waits.items[i];
        if (wait->kind != WAIT_OMP_BARRIER)
            waited[wait->worker] = add_saturating(waited[wait->worker], wait->ns);
    }
    const struct worker_time *most = result->workers.items;
    for (const struct worker_time *w = most; w < result->workers.items + result->workers.count; w++)
        most = w->mpi - waited[w->worker] > most->mpi - waited[most->worker] ? w : most;

    buf_printf(out, " Apart from waiting, the ranks together spend %.3g s in ",
               in_seconds((double)walk->call_times[name]));
    say_function(result, name, out);
    buf_text(out, ", and ");
    say_worker(result, most->worker, out);
    buf_printf(out, " spends the most in MPI (%.3g s).",
               in_seconds((double)(most->mpi - waited[most->worker])));
    free(waited);
    return 0;
}

static int say_loss(const struct assessment *a, struct measured_loss loss, struct buf *out,
                    struct error *err)
{
    const struct efficiency *result = a->result;
    const double runtime = a->values[RUNTIME].value;
    const bool complete = is_known(a, MAX_USEFUL);
    if (complete && a->values[AVG_USEFUL].value > runtime * 0.98)
        buf_text(out, "Little is lost. ");
    buf_printf(out, "The largest loss%s is %s: %.3g s of the %.3g s runtime (%.1f%%).",
               complete ? "" : " that this trace can show",
               loss.by_openmp ? losses[loss.kind].by_openmp : losses[loss.kind].by_mpi,
               in_seconds(loss.ns), in_seconds(runtime), 100 * loss.ns / runtime);
    if (result->unfinished) {
        buf_text(out, " The run is unfinished, so no rank is named.");
        return 0;
    }
    if (loss.kind == LOSS_IMBALANCE)
        say_busiest(a, out);
    if (loss.kind != LOSS_TRANSFER) {
        say_longest_wait(result, loss.by_openmp, out);
        say_critical_function(result, out);
    }
    const bool in_mpi = loss.kind >= LOSS_TRANSFER && !loss.by_openmp;
    return in_mpi ? say_costliest_call(a, out, err) : 0;
}

int assess_verdict(const struct assessment *a, struct error *err)
{
    struct measured_loss largest = {.ns = -1};
    for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
        const struct measured_loss loss = measure(a, kind);
        largest = loss.ns > largest.ns ? loss : largest;
    }
    struct buf words = {0};
    int status = 0;
    if (largest.ns > 0)
        status = say_loss(a, largest, &words, err);
    else if (largest.ns == 0 && is_known(a, MAX_USEFUL))
        buf_text(&words, "No time is lost: every measured thread does useful work throughout.");
    else
        buf_text(&words, "This trace cannot show where time is lost.");
    if (a->walk->stats.other_threads)
        buf_text(&words, " Threads that are not OpenMP's were left out, and may lose more.");

    struct efficiency *result = a->result;
    result->verdict = words.failed ? NULL : arena_copy(&result->arena, buf_str(&words));
    buf_release(&words);
    return status < 0 || result->verdict ? status : FAIL_MEMORY(err);
}
