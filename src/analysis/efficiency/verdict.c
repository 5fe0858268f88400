/*
 * A run's headline: its first finding, and its largest loss. The runtime is the average useful time
 * plus three losses: imbalance up to the largest useful time, serialisation up to the critical
 * path, and transfer. Only the finding names a rank or a function.
 */
#include "analysis/efficiency/assessment.h"

#include "analysis/hangs/trace/evidence.h"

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

/* Its text, and the first of its details, which has the seconds. */
static void say_finding(const struct finding *finding, struct buf *out)
{
    buf_printf(out, "%s ", finding->text);
    if (finding->unconfirmed)
        buf_text(out, "The job has stopped here, or is still running. ");
    if (finding->details && !finding_stops_job(finding) && finding->kind != FINDING_UNKNOWN)
        buf_printf(out, "%.*s ", (int)strcspn(finding->details, "\n"), finding->details);
}

static void say_loss(const struct assessment *a, struct measured_loss loss, struct buf *out)
{
    const double runtime = a->values[RUNTIME].value;
    const bool is_mpi = !a->walk->trace->recorded;
    const char *between_ranks = loss.kind == LOSS_TRANSFER && !is_mpi
                                    ? "transfer (time inside the collectives themselves)"
                                    : losses[loss.kind].by_mpi;
    buf_printf(out, "The largest loss%s is %s: %.3g s of the %.3g s runtime (%.1f%%).",
               is_known(a, MAX_USEFUL) ? "" : " that this trace can show",
               loss.by_openmp ? losses[loss.kind].by_openmp : between_ranks, in_seconds(loss.ns),
               in_seconds(runtime), 100 * loss.ns / runtime);
}

/*
 * A job that hangs or crashes has that for its cause. A part of an unfinished run cannot show it,
 * and whoever was slow before is then not the one to name.
 */
static int choose_headline(struct efficiency *result, struct error *err)
{
    const struct timeline *timeline = result->timeline;
    const struct finding *slowness = &result->causes->evidence.findings.items[0];
    if (timeline->selection.given) {
        result->headline = result->unfinished ? NULL : slowness;
        return 0;
    }
    const struct trace *trace = timeline->trace;
    const struct timeline *recorded =
        timeline_get(&timeline->scope, trace->recorded ? trace->recorded : trace, err);
    evidence_init(&result->ending);
    const int status =
        recorded ? trace_end_evidence(recorded, &result->ending, err) : error_code(err);
    memo_put(recorded);
    result->headline = result->ending.findings.count ? result->ending.findings.items : slowness;
    return status;
}

int assess_verdict(const struct assessment *a, struct error *err)
{
    if (choose_headline(a->result, err) < 0)
        return error_code(err);
    struct measured_loss largest = {.ns = -1};
    for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
        const struct measured_loss loss = measure(a, kind);
        largest = loss.ns > largest.ns ? loss : largest;
    }
    struct efficiency *result = a->result;
    struct buf words = {0};
    if (result->headline)
        say_finding(result->headline, &words);
    else
        buf_text(&words, "The run is unfinished; `rankfs why` says who holds it up so far. ");
    if (result->ending.findings.count)
        buf_text(&words, "The metrics cover only the time before that.");
    else if (largest.ns > 0)
        say_loss(a, largest, &words);
    else if (largest.ns == 0 && is_known(a, MAX_USEFUL))
        buf_text(&words, "Every measured thread does useful work throughout.");
    else
        buf_text(&words, "The POP metrics cannot show where time is lost.");
    if (a->walk->stats.other_threads)
        buf_text(&words, " Threads that are not OpenMP's were left out, and may lose more.");
    result->verdict = words.failed ? NULL : arena_copy(&result->arena, buf_str(&words));
    buf_release(&words);
    return result->verdict ? 0 : FAIL_MEMORY(err);
}
