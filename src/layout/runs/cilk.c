/* merged/cilk/PREFIX/ */
#include "layout/entry.h"

#include "layout/render.h"
#include "views/cilk/views.h"

static int show(const struct place *place, cilk_view *view, struct buf *out, struct error *err)
{
    const struct cilk_recording *recording = cilk_recording_get(&place->scope, err);
    if (!recording)
        return error_code(err);
    const int result = view(recording, out, err);
    memo_put(recording);
    return result;
}

RENDER(render_summary, show, cilk_summary)
RENDER(render_picture, show, cilk_matrix_picture)

static int render_divergence(const struct place *place, struct buf *out, struct error *err)
{
    const struct cilk_comparison *comparison = cilk_comparison_get(&place->scope, err);
    if (!comparison)
        return error_code(err);
    const int result = cilk_comparison_summary(comparison, out, err);
    memo_put(comparison);
    return result;
}

static int list_logs(const struct place *place, struct strtab *names, struct error *err)
{
    const struct cilk_recording *recording = cilk_recording_get(&place->scope, err);
    const int result = recording ? cilk_replay_names(recording, names, err) : error_code(err);
    memo_put(recording);
    return result;
}

static struct content *open_log(const struct place *place, struct error *err)
{
    const struct cilk_recording *recording = cilk_recording_get(&place->scope, err);
    struct content *content =
        recording ? cilk_replay_open(place->scope.env, recording, place->names[0], err) : NULL;
    memo_put(recording);
    return content;
}

static const struct entry replay_entries[] = {
    {"PREFIXn.cilklog", "each worker's log, ready to load", .open = open_log, .list = list_logs},
    {0}};

static const struct entry recording_entries[] = {
    {"summary.txt", "whether it is complete and will replay; who stole how much",
     .render = render_summary},
    {"replay", "the set to point CILK_REPLAY_LOG at", .children = replay_entries},
    {"records.tsv", "the records of all workers, in pedigree order",
     .long_table = cilk_records_table},
    {"steals.tsv", "each Steal beside its Orphaned", .long_table = cilk_steals_table},
    {"matrix.tsv", "how often each thief stole from each victim", .table = cilk_matrix_table},
    {"matrix.svg", "the same as a heat map", .render = render_picture},
    {0}};

static const struct entry entries[] = {
    {.without = SELECT_AGAINST, .splice = recording_entries},
    {"summary.txt", "where the two schedules first part", .with = SELECT_AGAINST,
     .render = render_divergence},
    {"differences.tsv", "all steals that differ, in pedigree order", .with = SELECT_AGAINST,
     .long_table = cilk_differences_table},
    {0}};

static int add_problems(struct scope scope, const struct run *run, struct problems *out,
                        struct error *err)
{
    scope.run = run;
    const struct cilk_recording *recording = cilk_recording_get(&scope, err);
    if (!recording)
        return error_code(err);
    cilk_problems(recording, out);
    memo_put(recording);
    return problems_check(out, err);
}

static int list_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const int result = add_problems(*scope, scope->run, out, err);
    if (result < 0 || !scope->against || scope->against->id == scope->run->id)
        return result;
    return add_problems(*scope, scope->against, out, err);
}

const struct layout cilk_layout = {entries, cilk_workers_table, list_problems};
