/*
 * TAU writes over old files but removes none, so a directory may hold the higher ranks of a larger
 * run before, or the trace of one run beside the profiles of another. Both are still merged, since
 * a wrong clock looks the same, and both are named.
 */
#include "base/lines.h"
#include "formats/tau/find.h"
#include "formats/tau/profile/read.h"
#include "formats/tau/ranks.h"
#include "formats/tau/trace/record.h"

#include <inttypes.h>
#include <stdlib.h>

static void remark(struct profile *profile, struct ranges *ranks, const char *before,
                   const char *after)
{
    if (ranks->count) {
        buf_text(&profile->remarks, before);
        tau_name_ranks(ranks, FEW_RANGES, &profile->remarks);
        buf_text(&profile->remarks, after);
    }
    ranges_release(ranks);
}

/* Among files `first` to `end`, the main thread's that started last; `end` if there is none. */
static size_t newest_of(const struct tau_profile_files *files, const struct tau_origin *origins,
                        size_t first, size_t end)
{
    size_t newest = end;
    for (size_t i = first; i < end; i++)
        if (files->items[i].id.thread == 0 && files->items[i].id.twin == 0 &&
            (newest == end || origins[i].start > origins[newest].start))
            newest = i;
    return newest;
}

static size_t end_of_rank(const struct tau_profile_files *files, size_t first)
{
    size_t end = first;
    while (end < files->count && files->items[end].id.rank == files->items[first].id.rank)
        end++;
    return end;
}

struct search {
    struct env *env;
    const struct tau_profile_files *files;
    const struct tau_origin *origins;
    struct profile *profile;
    struct ranges older, mismatched; /* ranks */
};

static void note_rank(struct search *search, struct ranges *ranks, size_t file)
{
    const uint32_t rank = search->files->items[file].id.rank;
    search->profile->remarks.failed |= !ranges_add(ranks, rank, rank);
}

/* `leader` is the newest file of the same rank, and `newest` that of the run. */
static void check_profile(struct search *search, size_t file, size_t leader, size_t newest)
{
    const struct tau_profile_file *items = search->files->items;
    const struct tau_origin own = search->origins[file], led = search->origins[leader];
    const uint64_t last_start = search->origins[newest].start;
    if (own.pid && led.pid && own.pid != led.pid && items[file].id.twin == 0)
        problems_add(&search->profile->problems, SEVERITY_NOTE, items[file].input->file.path,
                     NOWHERE,
                     "is left over from another run: it has pid %" PRIu64 ", but %s has %" PRIu64,
                     own.pid, items[leader].input->name, led.pid);
    else if (items[file].id.thread == 0 && own.end && own.end < last_start)
        problems_add(&search->profile->problems, SEVERITY_NOTE, items[file].input->file.path,
                     NOWHERE,
                     "is left over from another run, or its clock is off: pid %" PRIu64
                     " ended %.3f s before %s started",
                     own.pid, (double)(last_start - own.end) / 1e6, items[newest].input->name);
    else
        return;
    note_rank(search, &search->older, file);
}

static void take_metadata(struct str line, const char *opening, uint64_t *value)
{
    const char *found = str_find(line, opening);
    if (!found)
        return;
    struct str rest = str_from(line, (size_t)(found - line.data) + strlen(opening));
    if (!str_take_u64(&rest, value) || !str_starts(rest, "\""))
        *value = 0;
}

/* A finished trace has its metadata as events named "key | value". */
static int read_edf_origin(struct env *env, const struct input *edf, struct tau_origin *origin,
                           struct error *err)
{
    struct lines lines;
    lines_open(&lines, &env->files, edf);
    int result;
    while ((result = lines_next(&lines, err)) > 0) {
        take_metadata(lines.text, " 0 \"pid | ", &origin->pid);
        take_metadata(lines.text, " 0 \"Starting Timestamp | ", &origin->start);
    }
    lines_close(&lines);
    return result;
}

/* A killed trace has no metadata, but its first record is from the start of the process. */
static int read_first_time(struct env *env, const struct input *trace, uint64_t *time,
                           struct error *err)
{
    char head[64];
    struct byte_reader reader;
    byte_reader_open(&reader, &env->files, trace);
    const ssize_t got = byte_reader_read(&reader, head, sizeof head, err);
    byte_reader_close(&reader);
    if (got == sizeof head)
        *time = tau_record_at(head, tau_detect_layout((struct str){head, sizeof head})).time;
    return (int)MIN(got, 0);
}

/* A rank's files of the trace. */
struct traced {
    size_t profile; /* its newest profile file */
    const struct input *edf, *trace;
    struct tau_origin origin;
    bool roughly; /* the start is only that of the first record */
};

struct tracing {
    struct env *env;
    ARRAY(struct traced) ranks;
    struct map rank_at; /* an index */
};

static void match_input(struct tracing *tracing, const struct run_input *input)
{
    struct worker worker = {0};
    const bool edf = tau_parse_edf_name(input->name, &worker.rank);
    if (!edf && (!tau_parse_name(input->name, "tautrace.", ".trc", &worker) || worker.thread ||
                 worker.twin))
        return;
    const uint64_t *at = map_find(&tracing->rank_at, worker.rank);
    if (at && edf)
        tracing->ranks.items[*at].edf = &input->file;
    else if (at)
        tracing->ranks.items[*at].trace = &input->file;
}

static int read_trace_origin(void *arg, size_t index, struct error *err)
{
    const struct tracing *tracing = arg;
    struct traced *rank = &tracing->ranks.items[index];
    if (!rank->trace)
        return 0;
    int result = rank->edf ? read_edf_origin(tracing->env, rank->edf, &rank->origin, err) : 0;
    if (result == 0 && !rank->origin.start) {
        rank->roughly = true;
        result = read_first_time(tracing->env, rank->trace, &rank->origin.start, err);
    }
    /* What is wrong with these files is the trace's to report. */
    return MIN(ignore_input_problem(result, err), 0);
}

/* False if either start is unknown. */
static bool started_apart(struct tau_origin own, const struct traced *rank)
{
    const uint64_t slack = 1000000, start = rank->origin.start;
    if (!own.start || !start || start == own.start)
        return false;
    return !rank->roughly ||
           (start > own.start ? own.end && start > own.end : own.start - start > slack);
}

static void check_trace(struct search *search, const struct traced *rank)
{
    const struct tau_origin own = search->origins[rank->profile], trace = rank->origin;
    const bool by_pid = own.pid && trace.pid && own.pid != trace.pid;
    const bool by_time = started_apart(own, rank);
    if (!by_pid && !by_time)
        return;
    struct buf how = {0};
    if (by_pid)
        buf_printf(&how, "it has pid %" PRIu64 " and the trace pid %" PRIu64 "%s", own.pid,
                   trace.pid, by_time ? "; " : "");
    if (by_time)
        buf_printf(&how, "it started %.3f s %s the trace, so the %s is left over",
                   (double)(MAX(own.start, trace.start) - MIN(own.start, trace.start)) / 1e6,
                   own.start > trace.start ? "after" : "before",
                   own.start > trace.start ? "trace" : "profile");
    problems_add(&search->profile->problems, SEVERITY_NOTE,
                 search->files->items[rank->profile].input->file.path, NOWHERE,
                 "comes from another run than %s: %s", path_base(rank->trace->path),
                 buf_cstr(&how));
    search->profile->problems.failed |= how.failed;
    buf_release(&how);
    note_rank(search, &search->mismatched, rank->profile);
}

static int check_traces(struct search *search, const struct run *run, struct tracing *tracing,
                        struct error *err)
{
    for (size_t i = 0; i < run->input_count; i++)
        match_input(tracing, &run->inputs[i]);
    const int result =
        pool_for(search->env->cpus, tracing->ranks.count, read_trace_origin, tracing, err);
    for (size_t i = 0; result == 0 && i < tracing->ranks.count; i++)
        check_trace(search, &tracing->ranks.items[i]);
    return result;
}

static bool expect_trace(struct tracing *tracing, uint32_t rank, size_t profile)
{
    uint64_t *at = map_put(&tracing->rank_at, rank);
    if (at)
        *at = tracing->ranks.count;
    return at && ARRAY_PUSH(&tracing->ranks, (struct traced){.profile = profile});
}

int tau_profile_find_leftovers(const struct scope *scope, const struct tau_profile_files *files,
                               const struct tau_origin *origins, struct profile *profile,
                               struct error *err)
{
    struct search search = {scope->env, files, origins, profile};
    struct tracing tracing = {.env = scope->env};
    const size_t newest = newest_of(files, origins, 0, files->count);
    int result = 0;
    for (size_t first = 0, end; result == 0 && first < files->count; first = end) {
        end = end_of_rank(files, first);
        const size_t leader = newest_of(files, origins, first, end);
        if (leader == end)
            continue;
        for (size_t i = first; i < end; i++)
            check_profile(&search, i, leader, newest);
        if ((scope->run->traits & TRAIT_TRACE) &&
            !expect_trace(&tracing, files->items[first].id.rank, leader))
            result = FAIL_MEMORY(err);
    }
    if (result == 0 && tracing.ranks.count)
        result = check_traces(&search, scope->run, &tracing, err);
    free(tracing.ranks.items);
    map_release(&tracing.rank_at);
    remark(profile, &search.older, "Profiles of ",
           " seem left over from another run, and are counted; see check/problems.tsv.\n");
    remark(profile, &search.mismatched, "The profile and the trace of ",
           " come from different runs; see check/problems.tsv.\n");
    return result;
}
