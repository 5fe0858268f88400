#include "analysis/causes/wording.h"

#include "analysis/causes/gaps.h"
#include "analysis/causes/master.h"
#include "analysis/causes/turns.h"

#include <inttypes.h>

static double seconds(double ns)
{
    return ns / 1e9;
}

static const char *say_name(struct causes *causes, uint32_t name)
{
    return evidence_name(&causes->evidence, strtab_get(&causes->trace->names, name));
}

static const char *say_place(struct causes *causes, const struct blame *blame)
{
    struct evidence *evidence = &causes->evidence;
    const struct site *site = &causes->sites.items[blame->site];
    if (gaps_hide_functions(causes, &blame->ranks))
        return "in code that a file which is cut short may not show";
    if (blame->caller != STRTAB_NONE)
        return evidence_printf(evidence, "in %s, called from %s", say_name(causes, blame->function),
                               say_name(causes, blame->caller));
    if (blame->function != STRTAB_NONE)
        return evidence_printf(evidence, "in %s", say_name(causes, blame->function));
    if (site->function != STRTAB_NONE)
        return evidence_printf(evidence, "in several functions, most of all in %s",
                               say_name(causes, site->function));
    if (site->after != STRTAB_NONE)
        return evidence_printf(evidence, "in %s between %s and %s",
                               blame->is_spread ? "several places, most of all" : "the code",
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
    buf_printf(out, "That costs %s of the run's %s (%.0f%%)", evidence_time(evidence, lost),
               evidence_time(evidence, run->runtime), 100 * lost / run->runtime);
}

static const char *say_steps(struct evidence *evidence, const struct onset *onset)
{
    if (onset->step == NO_NUMBER)
        return "";
    if (onset->count == 1)
        return evidence_printf(evidence, ", in step %" PRId64, onset->step);
    if (onset->lasts)
        return evidence_printf(evidence, ", from step %" PRId64 " on", onset->step);
    return evidence_printf(evidence, ", in step %" PRId64 " and %zu more", onset->step,
                           onset->count - 1);
}

/* Whether it is mostly threads that wait, for others of their own rank. */
static bool within_ranks(const struct causes *causes, const struct scenario *scenario)
{
    const uint32_t call = causes->sites.items[scenario->wait_path].name;
    return call != STRTAB_NONE && trace_call(causes->trace, call).kind == CALL_TEAM_BARRIER;
}

static const char *say_culprits(struct causes *causes, const struct measured_run *run,
                                const struct scenario *scenario, const struct blame *blame)
{
    struct evidence *evidence = &causes->evidence;
    const char *place = evidence_printf(evidence, "%s%s", say_place(causes, blame),
                                        say_steps(evidence, &blame->onset));
    if (blame->is_straggler)
        return evidence_printf(evidence, "%s %s the job up %s.",
                               evidence_ranks(evidence, &blame->ranks, true),
                               ranges_size(&blame->ranks) == 1 ? "holds" : "hold", place);
    if (blame->takes_turns)
        return evidence_printf(evidence, "The ranks take turns %s: %s %s first, and others wait.",
                               place, evidence_ranks(evidence, &blame->ranks, false),
                               ranges_size(&blame->ranks) == 1 ? "goes" : "go");
    if (run->rank_count == 1)
        return evidence_printf(evidence, "The threads' work is uneven %s.", place);
    if (within_ranks(causes, scenario))
        return evidence_printf(evidence, "The threads of %s have uneven work %s.",
                               evidence_ranks(evidence, &blame->ranks, false), place);
    return evidence_printf(evidence, "Work is uneven %s: %s %s others wait.", place,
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
    buf_printf(out, ", and others wait %s in all", evidence_time(evidence, blame->waiting));
    if (wait_call != STRTAB_NONE && call_waits(trace_call(causes->trace, wait_call)))
        buf_printf(out, ", mostly in %s", say_name(causes, wait_call));
    buf_text(out, ".\n");
    if (!blame->is_straggler && ranges_size(&blame->ranks) > 1 &&
        blame->first_share > 1.5 / (double)ranges_size(&blame->ranks))
        buf_printf(out, "Rank %" PRIu32 " causes the most of that, %.0f%%.\n", blame->first_rank,
                   100 * blame->first_share);
    if (blame->is_straggler && blame->excess > 0)
        buf_printf(out, "%s spends %s longer there than those that wait for it.\n",
                   ranges_size(&blame->ranks) == 1 ? "It" : "Each",
                   evidence_time(evidence, blame->excess));
    if (!blame->is_straggler && !within_ranks(causes, scenario) &&
        (blame->takes_turns || work_is_even(run)))
        buf_text(out, "No rank is slow: they have about as much work, but not at the same time, as "
                      "in a pipeline or with a load that moves.\n");
    if (blame->onset.is_first && blame->onset.step > 1)
        buf_text(out, "That step is the first in the trace, so it may have begun earlier.\n");
    if (blame->passed_on > blame->waiting / 10)
        buf_printf(out, "Of the waiting, %s is for others that only pass the delay on.\n",
                   evidence_time(evidence, blame->passed_on));
    if (blame->also_slow.count)
        buf_printf(out, "%s %s slow there too, but less so.\n",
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
    if (blame->function != STRTAB_NONE && !gaps_hide_functions(causes, &blame->ranks))
        finding->function = evidence_printf(
            evidence, "%.*s", STR_ARG(strtab_get(&causes->trace->names, blame->function)));
    finding->step = blame->onset.step;
    if (finding->step != NO_NUMBER) {
        finding->paths[1] = "steps/steps.tsv";
        finding->paths[2] =
            evidence_printf(evidence, "step=%" PRId64 "/trace/trace.pftrace", finding->step);
    }
    finding->waiting_s = seconds(blame->waiting);
    finding->lost_s = seconds(scenario->lost);
    finding->text = so_far(evidence, run, say_culprits(causes, run, scenario, blame));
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
    for (const struct finding *other = evidence->findings.items; other < finding; other++)
        finding->beside_straggler |= other->kind == FINDING_STRAGGLER;
    const char *itself = evidence->findings.count > 1
                             ? "Time goes into communication itself"
                             : "Time goes into communication itself, with nobody late";
    const char *loss =
        run->partial
            ? "Time goes into communication, or into waiting for ranks that are not in this trace"
            : itself;
    finding->text = so_far(evidence, run,
                           evidence_printf(evidence, "%s, most of all in %s.", loss,
                                           say_name(causes, run->costliest_call)));
    struct buf details = {0};
    say_loss(evidence, run, lost, &details);
    buf_printf(&details, ".\nApart from waiting, the ranks together spend %s communicating.\n",
               evidence_time(evidence, run->communication));
    if (!run->partial)
        buf_text(&details, "Look at the messages' sizes and the network. Ranks that share their "
                           "cores with other processes look like this too.\n");
    set_details(evidence, finding, &details);
}

void say_polling(struct causes *causes, const struct measured_run *run, double lost)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding = add(causes, run, FINDING_UNKNOWN, "efficiency/pop.txt");
    if (!finding)
        return;
    finding->lost_s = seconds(lost);
    finding->text = so_far(evidence, run,
                           evidence_printf(evidence,
                                           "Time goes into polling with %s, and the trace does "
                                           "not show whether a late rank is behind that.",
                                           say_name(causes, run->costliest_poll)));
    struct buf details = {0};
    say_loss(evidence, run, lost, &details);
    buf_text(&details, ".\nWith a blocking wait in its place, the trace would show that.\n");
    set_details(evidence, finding, &details);
}

void say_unseen(struct causes *causes, const struct measured_run *run, double per_rank)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding = add(causes, run, FINDING_UNKNOWN, "efficiency/workers.tsv");
    if (!finding)
        return;
    const uint32_t call =
        run->polling > run->communication ? run->costliest_poll : run->costliest_call;
    finding->text = evidence_printf(
        evidence, "Some ranks seem to wait in %s, but the trace does not show for whom.",
        say_name(causes, call));
    finding->details = evidence_printf(
        evidence,
        "On average a rank spends %s more in such calls than the one with the most work.\n",
        evidence_time(evidence, per_rank));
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
                                    evidence_time(&causes->evidence, lost));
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

void say_in_doubt(struct causes *causes, const struct measured_run *run)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding = add(causes, run, FINDING_UNKNOWN, "efficiency/pop.txt");
    if (finding)
        finding->text = evidence_printf(
            evidence,
            "No cause of waiting stands out, but the ranks spend %s in all in calls whose partners "
            "the trace does not show.",
            evidence_time(evidence, run->in_doubt));
}

static uint32_t number_of(const struct causes *causes, const struct measured_rank *rank)
{
    return causes->trace->workers[rank->worker].id.rank;
}

/* The rank that ends last, if that is far enough behind the mean of the others to matter. */
static const struct measured_rank *late_ender(const struct measured_run *run, double *by)
{
    const struct measured_rank *last = run->ranks;
    double sum = 0;
    for (size_t r = 0; r < run->rank_count; r++) {
        last = run->ranks[r].to > last->to ? &run->ranks[r] : last;
        sum += (double)run->ranks[r].to;
    }
    if (run->rank_count < 2 || run->runtime <= 0)
        return NULL;
    *by = (double)last->to - (sum - (double)last->to) / (double)(run->rank_count - 1);
    return loss_matters(run, *by) ? last : NULL;
}

/* Of the calls that were passed on the way to the waits, if there were any. */
static bool lacks_functions(const struct causes *causes)
{
    for (size_t i = 0; i < causes->sites.count; i++)
        if (causes->sites.items[i].function != STRTAB_NONE)
            return false;
    return causes->costs.count > 0;
}

void say_none(struct causes *causes, const struct measured_run *run)
{
    struct evidence *evidence = &causes->evidence;
    struct finding *finding = add(causes, run, FINDING_NONE, "efficiency/pop.txt");
    if (!finding)
        return;
    double by;
    finding->text = so_far(
        evidence, run,
        evidence_printf(evidence, "%s: no cause of waiting costs a twentieth of the run's %s.",
                        late_ender(run, &by) ? "Nobody holds the job up before its end"
                                             : "Nobody holds the job up",
                        evidence_time(evidence, run->runtime)));
    struct master master;
    evidence->failed |= !master_find(&master, run);
    if (master.rank)
        finding->details = evidence_printf(
            evidence,
            "Rank %" PRIu32 " has next to no work, as a master has, so its waiting is no loss.\n",
            number_of(causes, master.rank));
    else if (run->rank_count > 1 && lacks_functions(causes) && !late_ender(run, &by))
        finding->details = "Waiting in calls that the tracer leaves out, as some do with file I/O, "
                           "would count as work.\n";
}

void say_late_end(struct causes *causes, const struct measured_run *run)
{
    struct evidence *evidence = &causes->evidence;
    double by;
    const struct measured_rank *last = late_ender(run, &by);
    if (!last || evidence->findings.count == 0)
        return;
    struct finding *first = &evidence->findings.items[0];
    if (first->kind == FINDING_UNKNOWN ||
        (finding_is_slowness(first) && first->lost_s > seconds(by) / 2))
        return;
    first->details = evidence_printf(
        evidence,
        "%sRank %" PRIu32 " ends last, %s (%.0f%% of the run) after the others on average.\n"
        "Waiting at the end is charged to nobody. With a barrier there, its cause would be "
        "named.\n",
        first->details ? first->details : "", number_of(causes, last), evidence_time(evidence, by),
        100 * by / run->runtime);
}
