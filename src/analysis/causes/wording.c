#include "analysis/causes/wording.h"

enum {
    LONGEST_NAME = 200
};

static double seconds(double ns)
{
    return ns / 1e9;
}

/* Three digits, and no exponent for the times that runs take. */
static const char *say_time(struct evidence *evidence, double ns)
{
    if (ns < 1e6)
        return evidence_printf(evidence, "%.3g ms", ns / 1e6);
    return evidence_printf(evidence, ns < 100e9 ? "%.3g s" : "%.0f s", seconds(ns));
}

static const char *say_name(struct causes *causes, uint32_t name)
{
    struct str text = strtab_get(&causes->trace->names, name);
    const bool cut = text.size > LONGEST_NAME;
    text.size = MIN(text.size, LONGEST_NAME);
    while (cut && text.size && (text.data[text.size] & 0xc0) == 0x80)
        text.size--;
    return evidence_printf(&causes->evidence, "%.*s%s", STR_ARG(text), cut ? "..." : "");
}

static const char *say_place(struct causes *causes, const struct blame *blame)
{
    struct evidence *evidence = &causes->evidence;
    const struct site *site = &causes->sites.items[blame->site];
    if (blame->function != STRTAB_NONE)
        return evidence_printf(evidence, "in %s", say_name(causes, blame->function));
    if (site->function != STRTAB_NONE)
        return evidence_printf(evidence, "in several functions, most of all in %s",
                               say_name(causes, site->function));
    if (site->after != STRTAB_NONE)
        return evidence_printf(evidence, "in the code between %s and %s",
                               say_name(causes, site->after), say_name(causes, site->before));
    if (site->name != STRTAB_NONE &&
        trace_call(causes->trace, site->name).paradigm != PARADIGM_TRACER)
        return evidence_printf(evidence, "in %s", say_name(causes, site->name));
    return "in code outside every recorded function";
}

static struct finding *add(struct causes *causes, const struct measured_run *run,
                           enum finding_kind kind, const char *path)
{
    const bool aligned = run->timeline->selection.given & SELECT_CLOCK;
    const enum basis basis = aligned || run->basis != BASIS_EXACT ? BASIS_ASSUMED : BASIS_EXACT;
    struct finding *finding =
        evidence_add(&causes->evidence, kind, kind == FINDING_UNKNOWN ? BASIS_UNKNOWN : basis);
    if (finding) {
        finding->paths[0] = path;
        finding->paths[1] =
            aligned ? "clock=sync/trace/overview/timeline.svg" : "trace/overview/timeline.svg";
    }
    return finding;
}

/* `text` is a sentence that begins with an ordinary word. */
static const char *so_far(struct evidence *evidence, const struct measured_run *run,
                          const char *text)
{
    return run->unfinished && *text
               ? evidence_printf(evidence, "So far, %c%s", *text | 0x20, text + 1)
               : text;
}

static void set_details(struct evidence *evidence, struct finding *finding, struct buf *details)
{
    evidence->failed |= details->failed;
    finding->details = evidence_printf(evidence, "%.*s", STR_ARG(buf_str(details)));
    buf_release(details);
}

static void say_loss(struct evidence *evidence, const struct measured_run *run, double lost,
                     struct buf *out)
{
    buf_printf(out, "That costs %s of the run's %s (%.0f%%)", say_time(evidence, lost),
               say_time(evidence, run->runtime), 100 * lost / run->runtime);
}

static const char *say_culprits(struct causes *causes, const struct measured_run *run,
                                const struct blame *blame)
{
    struct evidence *evidence = &causes->evidence;
    const char *place = say_place(causes, blame);
    if (blame->is_straggler)
        return evidence_printf(evidence, "%s %s the job up %s.",
                               evidence_ranks(evidence, &blame->ranks, true),
                               ranges_size(&blame->ranks) == 1 ? "holds" : "hold", place);
    if (run->rank_count == 1)
        return evidence_printf(evidence, "The threads' work is uneven %s.", place);
    return evidence_printf(evidence, "Work is uneven %s, where %s %s others wait.", place,
                           evidence_ranks(evidence, &blame->ranks, false),
                           ranges_size(&blame->ranks) == 1 ? "makes" : "each make");
}

static void say_evidence(struct causes *causes, const struct measured_run *run,
                         const struct scenario *scenario, const struct blame *blame,
                         struct buf *out)
{
    struct evidence *evidence = &causes->evidence;
    const uint32_t wait_call = causes->sites.items[scenario->wait_path].name;
    say_loss(evidence, run, scenario->lost, out);
    buf_printf(out, ", and others wait %s in all", say_time(evidence, blame->waiting));
    if (wait_call != STRTAB_NONE && call_waits(trace_call(causes->trace, wait_call)))
        buf_printf(out, ", mostly in %s", say_name(causes, wait_call));
    buf_text(out, ".\n");
    if (blame->is_straggler)
        buf_printf(out, "%s spends %s longer there than those that wait for it.\n",
                   ranges_size(&blame->ranks) == 1 ? "It" : "Each",
                   say_time(evidence, blame->excess));
    if (blame->passed_on > blame->waiting / 10)
        buf_printf(out, "Of the waiting, %s is for others that only pass the delay on.\n",
                   say_time(evidence, blame->passed_on));
    if (blame->also_slow.count)
        buf_printf(out, "%s %s nearly as slow there.\n",
                   evidence_ranks(evidence, &blame->also_slow, true),
                   ranges_size(&blame->also_slow) == 1 ? "is" : "are");
    if (causes->sites.items[blame->site].function == STRTAB_NONE)
        buf_text(out, "The trace has no function of the program there. To see which it is, record "
                      "the program's functions too.\n");
    if (run->timeline->selection.given & SELECT_CLOCK)
        buf_text(out, "The ranks' clocks were aligned first.\n");
    if (run->basis == BASIS_UNKNOWN)
        buf_text(out, "The trace does not show all waiting; pop.txt says why.\n");
}

void say_delay(struct causes *causes, const struct measured_run *run,
               const struct scenario *scenario, struct blame *blame)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding =
        add(causes, run, blame->is_straggler ? FINDING_STRAGGLER : FINDING_IMBALANCE,
            "efficiency/causes.tsv");
    if (!finding)
        return;
    if (blame->function != STRTAB_NONE)
        finding->function = evidence_printf(
            evidence, "%.*s", STR_ARG(strtab_get(&causes->trace->names, blame->function)));
    finding->waiting_s = seconds(blame->waiting);
    finding->lost_s = seconds(scenario->lost);
    finding->text = so_far(evidence, run, say_culprits(causes, run, blame));
    struct buf details = {0};
    say_evidence(causes, run, scenario, blame, &details);
    set_details(evidence, finding, &details);
    finding->ranks = blame->ranks;
    blame->ranks = (struct ranges){0};
}

void say_transfer(struct causes *causes, const struct measured_run *run, double lost)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding =
        add(causes, run, run->partial ? FINDING_UNKNOWN : FINDING_TRANSFER, "efficiency/pop.txt");
    if (!finding)
        return;
    finding->lost_s = seconds(lost);
    const char *loss =
        run->partial
            ? "Time goes into communication, or into waiting for ranks that are not in this trace"
            : "Time goes into communication itself, with nobody late";
    finding->text = so_far(evidence, run,
                           evidence_printf(evidence, "%s, most of all in %s.", loss,
                                           say_name(causes, run->costliest_call)));
    struct buf details = {0};
    say_loss(evidence, run, lost, &details);
    buf_printf(&details, ".\nApart from waiting, the ranks together spend %s communicating.\n",
               say_time(evidence, run->communication));
    set_details(evidence, finding, &details);
}

void say_tracer(struct causes *causes, const struct measured_run *run, double lost)
{
    struct finding *finding = add(causes, run, FINDING_UNKNOWN, "efficiency/causes.tsv");
    if (!finding)
        return;
    finding->lost_s = seconds(lost);
    finding->text = evidence_printf(&causes->evidence,
                                    "The tracer's own work holds the job up for %s, so this run is "
                                    "not like one without it.",
                                    say_time(&causes->evidence, lost));
    finding->details = "Next time give the tracer a larger buffer, or record fewer functions.\n";
}

void say_unknown(struct causes *causes, const struct measured_run *run)
{
    struct finding *finding = add(causes, run, FINDING_UNKNOWN, "efficiency/pop.txt");
    if (!finding)
        return;
    /* The caveat's first sentence gives the reason, and the rest the advice. */
    const char *doubt = run->doubt, *stop = strstr(doubt, ". ");
    const bool is_name = doubt[1] >= 'A' && doubt[1] <= 'Z';
    finding->text = evidence_printf(
        &causes->evidence, "This trace cannot show who holds the job up: %c%.*s",
        is_name ? *doubt : *doubt | 0x20, stop ? (int)(stop - doubt) : INT_MAX, doubt + 1);
    if (stop)
        finding->details = evidence_printf(&causes->evidence, "%s\n", stop + 2);
}

void say_none(struct causes *causes, const struct measured_run *run)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding = add(causes, run, FINDING_NONE, "efficiency/pop.txt");
    if (!finding)
        return;
    finding->text = so_far(
        evidence, run,
        evidence_printf(
            evidence,
            "Nobody holds the job up: no cause of waiting costs a twentieth of the run's %s.",
            say_time(evidence, run->runtime)));
    int64_t first = INT64_MAX, last = 0;
    for (size_t r = 0; r < run->rank_count; r++) {
        first = MIN(first, run->ranks[r].to);
        last = MAX(last, run->ranks[r].to);
    }
    if ((double)(last - first) >= run->runtime * LEAST_LOSS)
        finding->details = evidence_printf(
            evidence, "The ranks end %s apart, and waiting at the end is charged to nobody.\n",
            say_time(evidence, (double)(last - first)));
}
