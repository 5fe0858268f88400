#include "analysis/superpmi/worker_states.h"

#include <inttypes.h>

enum {
    /* Where exclusions leave no trace, so many in a row may end a finished worker's details. */
    SILENT_EXCLUSIONS = 8,
    MOST_SUSPECTS = 1 << 20
};

/* What all workers together tell about each. */
struct evidence {
    bool summaries_due; /* a worker that finishes prints a summary */
    bool gaps;          /* some context has neither a row nor a line that excludes it */
    uint32_t highest;   /* context */
    uint64_t detailed, excluded;
};

const char *spmi_state_name(enum spmi_state state)
{
    static const char *const names[SPMI_STATES] = {"finished", "stopped by the failure limit",
                                                   "crashed", "usage error", "unknown"};
    return names[state];
}

/* The first of its stride after the last that it mentioned. */
static uint64_t next_context(const struct spmi_analysis *analysis, size_t index)
{
    const uint64_t first = analysis->output->worker_list.items[index].number + UINT64_C(1);
    const uint32_t last = analysis->statuses[index].last_context;
    return last < first ? first : last + analysis->stride - (last - first) % analysis->stride;
}

static uint32_t last_listed(const struct spmi_analysis *analysis, size_t index)
{
    return MAX(analysis->fail_list->parts[index].highest,
               analysis->diff_list->parts[index].highest);
}

static struct evidence gather_evidence(struct spmi_analysis *analysis, const struct run *run)
{
    const struct spmi_output *output = analysis->output;
    const unsigned old_files = SPMI_HAS(SPMI_DIFFS_INFO) | SPMI_HAS(SPMI_BASE_METRICS);
    struct evidence evidence = {.summaries_due = (run->traits & old_files) ||
                                                 analysis->diff_list->written ||
                                                 spmi_has_summaries(output)};
    for (size_t i = 0; i < output->worker_list.count; i++) {
        const struct spmi_facts *facts = &output->facts[i];
        analysis->statuses[i].last_context = MAX(facts->last_context, last_listed(analysis, i));
        evidence.summaries_due |= facts->old;
        evidence.highest = MAX(evidence.highest, analysis->statuses[i].last_context);
        evidence.detailed += facts->detailed;
        evidence.excluded += facts->lines[SPMI_EXCLUDED];
        const uint64_t passed =
            ((uint64_t)facts->last_context + analysis->stride - 1) / analysis->stride;
        evidence.gaps |= !facts->cut && facts->detailed + facts->lines[SPMI_EXCLUDED] < passed;
    }
    return evidence;
}

/* Why it seems to have crashed, or NULL. */
static const char *sign_of_crash(const struct spmi_analysis *analysis, size_t index,
                                 const struct evidence *evidence)
{
    const struct spmi_worker *worker = &analysis->output->worker_list.items[index];
    const struct spmi_facts *facts = &analysis->output->facts[index];
    const struct input *log = worker->files[SPMI_STDOUT], *details = worker->files[SPMI_DETAILS];
    if (facts->counts.count || facts->lines[SPMI_USAGE])
        return NULL;
    if (log && !log->error && evidence->summaries_due)
        return "it printed no summary";
    if (facts->cut)
        return "one of its files ends in the middle of a line";
    if (!details || details->error || facts->lines[SPMI_LIMIT])
        return NULL;
    const uint64_t slack = evidence->gaps ? SILENT_EXCLUSIONS * (uint64_t)analysis->stride : 0;
    const bool early =
        next_context(analysis, index) + slack < evidence->highest ||
        facts->last_detailed < MAX(facts->last_compiled, last_listed(analysis, index));
    return early || details->size == 0 ? "its details stop early" : NULL;
}

static void decide_state(struct spmi_analysis *analysis, size_t index,
                         const struct evidence *evidence)
{
    const struct spmi_worker *worker = &analysis->output->worker_list.items[index];
    const struct spmi_facts *facts = &analysis->output->facts[index];
    const struct input *details = worker->files[SPMI_DETAILS];
    const char *path = spmi_worker_path(worker), *sign = sign_of_crash(analysis, index, evidence);
    enum spmi_state state = SPMI_STATE_UNKNOWN;
    if (facts->lines[SPMI_USAGE]) {
        state = SPMI_MISUSED;
        problems_add(&analysis->problems, SEVERITY_ERROR, path, NOWHERE,
                     "worker %u printed the help text: a usage error", worker->number);
    } else if (sign) {
        state = SPMI_CRASHED;
        problems_add(&analysis->problems, SEVERITY_UNFINISHED, path, NOWHERE,
                     "worker %u crashed or is still running: %s", worker->number, sign);
    } else if (facts->lines[SPMI_LIMIT]) {
        state = SPMI_STOPPED;
        problems_add(&analysis->problems, SEVERITY_NOTE, path, NOWHERE,
                     "worker %u was stopped early by -failureLimit", worker->number);
    } else if (facts->counts.count || (details && !details->error)) {
        state = SPMI_FINISHED;
    }
    analysis->statuses[index].state = state;
    analysis->states[state]++;
}

/* A file that was cut at a line end looks whole, but falls short of its worker's summary. */
static void check_lengths(struct spmi_analysis *analysis, size_t index)
{
    const struct spmi_facts *facts = &analysis->output->facts[index];
    const uint64_t loaded = spmi_counts_get(&facts->counts, "Loaded");
    const uint64_t jitted = spmi_counts_get(&facts->counts, "Jitted");
    const struct {
        enum spmi_role role;
        uint64_t found, due;
    } files[] = {{SPMI_FAIL_LIST, analysis->fail_list->parts[index].count,
                  spmi_counts_get(&facts->counts, "FailedCompile")},
                 /* Only -repeatCount makes more compiles than contexts. */
                 {SPMI_DETAILS, facts->detailed, jitted <= loaded ? jitted : SPMI_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct input *input = analysis->output->worker_list.items[index].files[files[i].role];
        if (input && !input->error && files[i].due != SPMI_UNKNOWN && files[i].found < files[i].due)
            problems_add(&analysis->problems, SEVERITY_NOTE, input->path, NOWHERE,
                         "has %" PRIu64 " of the %" PRIu64 " contexts that the worker's summary "
                         "counts",
                         files[i].found, files[i].due);
    }
}

static void check_workers(struct spmi_analysis *analysis)
{
    const struct spmi_worker_list *worker_list = &analysis->output->worker_list;
    uint32_t expected = 0;
    for (size_t i = 0; i <= worker_list->count; i++) {
        const uint32_t number =
            i < worker_list->count ? worker_list->items[i].number : analysis->stride;
        if (number == expected + 1)
            problems_add(&analysis->problems, SEVERITY_ERROR, "", NOWHERE,
                         "all files of worker %u of %u are missing", expected, analysis->stride);
        else if (number > expected)
            problems_add(&analysis->problems, SEVERITY_ERROR, "", NOWHERE,
                         "all files of workers %u to %u of %u are missing", expected, number - 1,
                         analysis->stride);
        expected = number + 1;
    }
}

/* All workers get the same options, and so write the same kinds of file. */
static void check_files(struct spmi_analysis *analysis, const struct run *run, enum spmi_role role)
{
    const struct spmi_worker_list *worker_list = &analysis->output->worker_list;
    bool written = false;
    for (size_t i = 0; i < worker_list->count; i++)
        written |= worker_list->items[i].files[role] != NULL;
    struct buf path = {0};
    for (size_t i = 0; i < worker_list->count && written; i++) {
        const struct input *input = worker_list->items[i].files[role];
        const enum spmi_state state = analysis->statuses[i].state;
        if (input && input->error) {
            problems_add(&analysis->problems, SEVERITY_ERROR, input->path, NOWHERE, "%s",
                         input_trouble(input->error));
        } else if (!input && state != SPMI_MISUSED) {
            path.size = 0;
            spmi_path(run, role, worker_list->items[i].number, &path);
            problems_add(&analysis->problems,
                         state == SPMI_CRASHED ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                         buf_cstr(&path), NOWHERE, "is missing, though other workers have one");
        }
    }
    analysis->problems.failed |= path.failed;
    buf_release(&path);
}

/* The highest context that the collection can have. */
static uint64_t last_possible(const struct spmi_analysis *analysis, uint32_t highest)
{
    const struct spmi_output *output = analysis->output;
    uint64_t bound = SPMI_UNKNOWN;
    for (size_t i = 0; i < output->worker_list.count; i++) {
        /* A worker that finished would have loaded its next context, had there been one. */
        const uint64_t loaded = spmi_counts_get(&output->facts[i].counts, "Loaded");
        if (analysis->statuses[i].state == SPMI_FINISHED && loaded <= UINT32_MAX)
            bound = MIN(bound, output->worker_list.items[i].number + loaded * analysis->stride);
    }
    return bound == SPMI_UNKNOWN ? highest : MIN(MAX(bound, highest), UINT32_MAX);
}

static int name_suspects(struct spmi_analysis *analysis, uint32_t highest, struct error *err)
{
    const uint64_t last = last_possible(analysis, highest);
    for (size_t i = 0; i < analysis->output->worker_list.count; i++) {
        struct spmi_worker_status *status = &analysis->statuses[i];
        const uint64_t first = next_context(analysis, i);
        if (status->state != SPMI_CRASHED || first > UINT32_MAX)
            continue;
        /* If no worker finished, the collection may go on past all that was seen. */
        const bool open = analysis->states[SPMI_FINISHED] == 0;
        const uint64_t count = first <= last ? (last - first) / analysis->stride + 1 : open;
        status->first_suspect = (uint32_t)first;
        status->suspect_count = (uint32_t)MIN(count, UINT32_MAX);
        const size_t share = MOST_SUSPECTS / analysis->states[SPMI_CRASHED];
        if (count > share)
            problems_add(&analysis->problems, SEVERITY_NOTE,
                         spmi_worker_path(&analysis->output->worker_list.items[i]), NOWHERE,
                         "suspects.mcl has a limit of %d contexts, and lists only this worker's "
                         "first %zu",
                         MOST_SUSPECTS, share);
        for (uint32_t n = 0; n < MIN(count, share); n++)
            if (!ARRAY_PUSH(&analysis->suspects, status->first_suspect + n * analysis->stride))
                return FAIL_MEMORY(err);
    }
    return spmi_contexts_normalize(&analysis->suspects, err);
}

static void sum_summaries(struct spmi_analysis *analysis)
{
    const struct spmi_output *output = analysis->output;
    for (size_t i = 0; i < output->worker_list.count; i++) {
        const struct spmi_counts *own = &output->facts[i].counts;
        analysis->summaries += own->count != 0;
        for (const struct spmi_counter *c = own->counters; c < own->counters + own->count; c++)
            if (!spmi_counts_add(&analysis->counts, c->name, c->value))
                problems_add(&analysis->problems, SEVERITY_ERROR,
                             spmi_worker_path(&output->worker_list.items[i]), NOWHERE,
                             "the counter %s is past the limit of %d", c->name, SPMI_MOST_COUNTERS);
    }
}

static void derive_counts(struct spmi_analysis *analysis, const struct evidence *evidence)
{
    const struct spmi_totals *totals = &analysis->compiles.totals[SPMI_OVERALL];
    struct spmi_counts *counts = &analysis->counts;
    /* An excluded context has no row, so exclusions are known only if all else is accounted for. */
    const uint64_t loaded = evidence->detailed + evidence->excluded;
    const bool whole = loaded == evidence->highest;
    spmi_counts_add(counts, "Loaded", whole ? loaded : SPMI_UNKNOWN);
    spmi_counts_add(counts, "Jitted", (uint64_t)totals->rows);
    spmi_counts_add(counts, "FailedCompile", (uint64_t)totals->failed);
    spmi_counts_add(counts, "Excluded", whole ? evidence->excluded : SPMI_UNKNOWN);
    spmi_counts_add(counts, "Missing", (uint64_t)totals->missing);
    if (analysis->compiles.two_jits)
        spmi_counts_add(counts, "Diffs", (uint64_t)totals->differing);
}

int spmi_deduce_states(struct spmi_analysis *analysis, const struct run *run, struct error *err)
{
    const size_t count = analysis->output->worker_list.count;
    analysis->statuses = array_new(count, sizeof *analysis->statuses);
    if (!analysis->statuses)
        return FAIL_MEMORY(err);
    const struct evidence evidence = gather_evidence(analysis, run);
    for (size_t i = 0; i < count; i++) {
        decide_state(analysis, i, &evidence);
        check_lengths(analysis, i);
    }
    check_workers(analysis);
    for (enum spmi_role role = SPMI_STDOUT; role < SPMI_ROLES; role++)
        check_files(analysis, run, role);
    sum_summaries(analysis);
    if (!analysis->summaries && analysis->compiles.has_results &&
        (evidence.detailed || analysis->states[SPMI_FINISHED] == count))
        derive_counts(analysis, &evidence);
    return name_suspects(analysis, evidence.highest, err);
}
