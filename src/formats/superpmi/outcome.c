#include "formats/superpmi/outcome.h"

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
static uint64_t next_context(const struct spmi_findings *findings, size_t index)
{
    const uint64_t first = findings->transcript->roster.items[index].number + UINT64_C(1);
    const uint32_t last = findings->fates[index].last_context;
    return last < first ? first : last + findings->stride - (last - first) % findings->stride;
}

static uint32_t last_listed(const struct spmi_findings *findings, size_t index)
{
    return MAX(findings->fail_list->shares[index].highest,
               findings->diff_list->shares[index].highest);
}

static struct evidence gather_evidence(struct spmi_findings *findings, const struct run *run)
{
    const struct spmi_transcript *transcript = findings->transcript;
    const unsigned old_files = SPMI_HAS(SPMI_DIFFS_INFO) | SPMI_HAS(SPMI_BASE_METRICS);
    struct evidence evidence = {.summaries_due = (run->traits & old_files) ||
                                                 findings->diff_list->written ||
                                                 spmi_has_summaries(transcript)};
    for (size_t i = 0; i < transcript->roster.count; i++) {
        const struct spmi_facts *facts = &transcript->facts[i];
        findings->fates[i].last_context = MAX(facts->last_context, last_listed(findings, i));
        evidence.summaries_due |= facts->old;
        evidence.highest = MAX(evidence.highest, findings->fates[i].last_context);
        evidence.detailed += facts->detailed;
        evidence.excluded += facts->lines[SPMI_EXCLUDED];
        const uint64_t passed =
            ((uint64_t)facts->last_context + findings->stride - 1) / findings->stride;
        evidence.gaps |= !facts->cut && facts->detailed + facts->lines[SPMI_EXCLUDED] < passed;
    }
    return evidence;
}

/* Why it seems to have crashed, or NULL. */
static const char *sign_of_crash(const struct spmi_findings *findings, size_t index,
                                 const struct evidence *evidence)
{
    const struct spmi_worker *worker = &findings->transcript->roster.items[index];
    const struct spmi_facts *facts = &findings->transcript->facts[index];
    const struct input *log = worker->files[SPMI_STDOUT], *details = worker->files[SPMI_DETAILS];
    if (facts->tally.count || facts->lines[SPMI_USAGE])
        return NULL;
    if (log && !log->error && evidence->summaries_due)
        return "it printed no summary";
    if (facts->cut)
        return "one of its files ends in the middle of a line";
    if (!details || details->error || facts->lines[SPMI_LIMIT])
        return NULL;
    const uint64_t slack = evidence->gaps ? SILENT_EXCLUSIONS * (uint64_t)findings->stride : 0;
    const bool early =
        next_context(findings, index) + slack < evidence->highest ||
        facts->last_detailed < MAX(facts->last_compiled, last_listed(findings, index));
    return early || details->size == 0 ? "its details stop early" : NULL;
}

static void decide_state(struct spmi_findings *findings, size_t index,
                         const struct evidence *evidence)
{
    const struct spmi_worker *worker = &findings->transcript->roster.items[index];
    const struct spmi_facts *facts = &findings->transcript->facts[index];
    const struct input *details = worker->files[SPMI_DETAILS];
    const char *path = spmi_worker_path(worker), *sign = sign_of_crash(findings, index, evidence);
    enum spmi_state state = SPMI_UNTOLD;
    if (facts->lines[SPMI_USAGE]) {
        state = SPMI_MISUSED;
        problems_add(&findings->problems, SEVERITY_ERROR, path, NOWHERE,
                     "worker %u printed the help text: a usage error", worker->number);
    } else if (sign) {
        state = SPMI_CRASHED;
        problems_add(&findings->problems, SEVERITY_UNFINISHED, path, NOWHERE,
                     "worker %u crashed or is still running: %s", worker->number, sign);
    } else if (facts->lines[SPMI_LIMIT]) {
        state = SPMI_STOPPED;
        problems_add(&findings->problems, SEVERITY_NOTE, path, NOWHERE,
                     "worker %u was stopped early by -failureLimit", worker->number);
    } else if (facts->tally.count || (details && !details->error)) {
        state = SPMI_FINISHED;
    }
    findings->fates[index].state = state;
    findings->states[state]++;
}

/* A file that was cut at a line end looks whole, but falls short of its worker's summary. */
static void check_lengths(struct spmi_findings *findings, size_t index)
{
    const struct spmi_facts *facts = &findings->transcript->facts[index];
    const uint64_t loaded = spmi_tally_get(&facts->tally, "Loaded");
    const uint64_t jitted = spmi_tally_get(&facts->tally, "Jitted");
    const struct {
        enum spmi_role role;
        uint64_t found, due;
    } files[] = {{SPMI_FAIL_LIST, findings->fail_list->shares[index].count,
                  spmi_tally_get(&facts->tally, "FailedCompile")},
                 /* Only -repeatCount makes more compiles than contexts. */
                 {SPMI_DETAILS, facts->detailed, jitted <= loaded ? jitted : SPMI_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct input *input = findings->transcript->roster.items[index].files[files[i].role];
        if (input && !input->error && files[i].due != SPMI_UNKNOWN && files[i].found < files[i].due)
            problems_add(&findings->problems, SEVERITY_NOTE, input->path, NOWHERE,
                         "has %" PRIu64 " of the %" PRIu64 " contexts that the worker's summary "
                         "counts",
                         files[i].found, files[i].due);
    }
}

static void check_workers(struct spmi_findings *findings)
{
    const struct spmi_roster *roster = &findings->transcript->roster;
    uint32_t expected = 0;
    for (size_t i = 0; i <= roster->count; i++) {
        const uint32_t number = i < roster->count ? roster->items[i].number : findings->stride;
        if (number == expected + 1)
            problems_add(&findings->problems, SEVERITY_ERROR, "", NOWHERE,
                         "all files of worker %u of %u are missing", expected, findings->stride);
        else if (number > expected)
            problems_add(&findings->problems, SEVERITY_ERROR, "", NOWHERE,
                         "all files of workers %u to %u of %u are missing", expected, number - 1,
                         findings->stride);
        expected = number + 1;
    }
}

/* All workers get the same options, and so write the same kinds of file. */
static void check_files(struct spmi_findings *findings, const struct run *run, enum spmi_role role)
{
    const struct spmi_roster *roster = &findings->transcript->roster;
    bool written = false;
    for (size_t i = 0; i < roster->count; i++)
        written |= roster->items[i].files[role] != NULL;
    struct buf path = {0};
    for (size_t i = 0; i < roster->count && written; i++) {
        const struct input *input = roster->items[i].files[role];
        const enum spmi_state state = findings->fates[i].state;
        if (input && input->error) {
            problems_add(&findings->problems, SEVERITY_ERROR, input->path, NOWHERE, "%s",
                         input_trouble(input->error));
        } else if (!input && state != SPMI_MISUSED) {
            path.size = 0;
            spmi_path(run, role, roster->items[i].number, &path);
            problems_add(&findings->problems,
                         state == SPMI_CRASHED ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                         buf_cstr(&path), NOWHERE, "is missing, though other workers have one");
        }
    }
    findings->problems.failed |= path.failed;
    buf_release(&path);
}

/* The highest context that the collection can have. */
static uint64_t last_possible(const struct spmi_findings *findings, uint32_t highest)
{
    const struct spmi_transcript *transcript = findings->transcript;
    uint64_t bound = SPMI_UNKNOWN;
    for (size_t i = 0; i < transcript->roster.count; i++) {
        /* A worker that finished would have loaded its next context, had there been one. */
        const uint64_t loaded = spmi_tally_get(&transcript->facts[i].tally, "Loaded");
        if (findings->fates[i].state == SPMI_FINISHED && loaded <= UINT32_MAX)
            bound = MIN(bound, transcript->roster.items[i].number + loaded * findings->stride);
    }
    return bound == SPMI_UNKNOWN ? highest : MIN(MAX(bound, highest), UINT32_MAX);
}

static int name_suspects(struct spmi_findings *findings, uint32_t highest, struct error *err)
{
    const uint64_t last = last_possible(findings, highest);
    for (size_t i = 0; i < findings->transcript->roster.count; i++) {
        struct spmi_fate *fate = &findings->fates[i];
        const uint64_t first = next_context(findings, i);
        if (fate->state != SPMI_CRASHED || first > UINT32_MAX)
            continue;
        /* If no worker finished, the collection may go on past all that was seen. */
        const bool open = findings->states[SPMI_FINISHED] == 0;
        const uint64_t count = first <= last ? (last - first) / findings->stride + 1 : open;
        fate->first_suspect = (uint32_t)first;
        fate->suspect_count = (uint32_t)MIN(count, UINT32_MAX);
        const size_t share = MOST_SUSPECTS / findings->states[SPMI_CRASHED];
        if (count > share)
            problems_add(&findings->problems, SEVERITY_NOTE,
                         spmi_worker_path(&findings->transcript->roster.items[i]), NOWHERE,
                         "suspects.mcl has a limit of %d contexts, and lists only this worker's "
                         "first %zu",
                         MOST_SUSPECTS, share);
        for (uint32_t n = 0; n < MIN(count, share); n++)
            if (!ARRAY_PUSH(&findings->suspects, fate->first_suspect + n * findings->stride))
                return FAIL_MEMORY(err);
    }
    return spmi_contexts_settle(&findings->suspects, err);
}

static void sum_summaries(struct spmi_findings *findings)
{
    const struct spmi_transcript *transcript = findings->transcript;
    for (size_t i = 0; i < transcript->roster.count; i++) {
        const struct spmi_tally *own = &transcript->facts[i].tally;
        findings->summaries += own->count != 0;
        for (const struct spmi_counter *c = own->counters; c < own->counters + own->count; c++)
            if (!spmi_tally_add(&findings->tally, c->name, c->value))
                problems_add(&findings->problems, SEVERITY_ERROR,
                             spmi_worker_path(&transcript->roster.items[i]), NOWHERE,
                             "the counter %s is past the limit of %d", c->name, SPMI_MOST_COUNTERS);
    }
}

static void derive_tally(struct spmi_findings *findings, const struct evidence *evidence)
{
    const struct spmi_totals *totals = &findings->compiles.totals[SPMI_OVERALL];
    struct spmi_tally *tally = &findings->tally;
    /* An excluded context has no row, so exclusions are known only if all else is accounted for. */
    const uint64_t loaded = evidence->detailed + evidence->excluded;
    const bool whole = loaded == evidence->highest;
    spmi_tally_add(tally, "Loaded", whole ? loaded : SPMI_UNKNOWN);
    spmi_tally_add(tally, "Jitted", (uint64_t)totals->rows);
    spmi_tally_add(tally, "FailedCompile", (uint64_t)totals->failed);
    spmi_tally_add(tally, "Excluded", whole ? evidence->excluded : SPMI_UNKNOWN);
    spmi_tally_add(tally, "Missing", (uint64_t)totals->missing);
    if (findings->compiles.two_jits)
        spmi_tally_add(tally, "Diffs", (uint64_t)totals->differing);
}

int spmi_judge(struct spmi_findings *findings, const struct run *run, struct error *err)
{
    const size_t count = findings->transcript->roster.count;
    findings->fates = array_new(count, sizeof *findings->fates);
    if (!findings->fates)
        return FAIL_MEMORY(err);
    const struct evidence evidence = gather_evidence(findings, run);
    for (size_t i = 0; i < count; i++) {
        decide_state(findings, i, &evidence);
        check_lengths(findings, i);
    }
    check_workers(findings);
    for (enum spmi_role role = SPMI_STDOUT; role < SPMI_ROLES; role++)
        check_files(findings, run, role);
    sum_summaries(findings);
    if (!findings->summaries && findings->compiles.has_results &&
        (evidence.detailed || findings->states[SPMI_FINISHED] == count))
        derive_tally(findings, &evidence);
    return name_suspects(findings, evidence.highest, err);
}
