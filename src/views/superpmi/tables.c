#include "views/superpmi/tables.h"

#include "base/table.h"
#include "run/worker.h"
#include "views/output/rows.h"

#include <math.h>

const char *const spmi_group_names[SPMI_GROUPS] = {"Overall", "MinOpts", "FullOpts"};

static void cell_if(struct buf *out, bool known, int64_t value)
{
    if (known)
        cell_i64(out, value);
    else
        cell_unknown(out);
}

static void cell_context(struct buf *out, uint32_t context)
{
    cell_if(out, context != SPMI_NO_CONTEXT, context);
}

static bool is_readable(const struct input *input)
{
    return input && !input->error;
}

void spmi_workers_table(const struct spmi_findings *findings, struct buf *out)
{
    static const char *const counters[] = {"Loaded",   "Jitted",  "FailedCompile",
                                           "Excluded", "Missing", "Diffs"};
    buf_text(out, WORKER_COLUMNS "\tstate\tloaded\tjitted\tfailed\texcluded\tmissing\tdiffs\t"
                                 "assert_lines\tasm_diff_lines\tmissing_lines\terror_lines\t"
                                 "last_context\tfirst_suspect\tsuspects\n");
    const struct spmi_transcript *transcript = findings->transcript;
    for (size_t i = 0; i < transcript->roster.count; i++) {
        const struct spmi_worker *worker = &transcript->roster.items[i];
        const struct spmi_fate *fate = &findings->fates[i];
        const uint64_t *lines = transcript->facts[i].lines;
        worker_cells(out, (struct worker){worker->number, NO_THREAD}, spmi_worker_path(worker));
        cell_text(out, spmi_state_name(fate->state));
        for (size_t c = 0; c < COUNT_OF(counters); c++) {
            const uint64_t value = spmi_tally_get(&transcript->facts[i].tally, counters[c]);
            cell_if(out, value <= INT64_MAX, (int64_t)value);
        }
        const bool has_stdout = is_readable(worker->files[SPMI_STDOUT]);
        const bool has_stderr = is_readable(worker->files[SPMI_STDERR]);
        const uint64_t errors =
            lines[SPMI_FAILURE] + lines[SPMI_EXCEPTION] + lines[SPMI_LIMIT] + lines[SPMI_ERROR];
        cell_if(out, has_stdout, (int64_t)lines[SPMI_ASSERT]);
        cell_if(out, has_stdout, (int64_t)lines[SPMI_ASM_DIFF]);
        cell_if(out, has_stdout, (int64_t)lines[SPMI_MISSING]);
        cell_if(out, has_stderr, (int64_t)errors);
        cell_context(out, fate->last_context);
        cell_if(out, fate->suspect_count, fate->first_suspect);
        cell_if(out, fate->state == SPMI_CRASHED, fate->suspect_count);
        row_end(out);
    }
}

#define SIGHTING_COLUMNS "file\tline\texpression\til_size\tcontext\tbasis\tworker\tphase\tmethod\n"

static void sighting_cells(const struct spmi_sighting *sighting, struct buf *out)
{
    const struct spmi_assert *said = &sighting->said;
    cell_str(out, said->file);
    cell_u64(out, said->line);
    cell_str(out, said->expression);
    cell_u64(out, said->il_size);
    cell_context(out, said->context);
    cell_text(out, spmi_basis(said->context, sighting->inferred));
    cell_u64(out, sighting->worker);
    cell_str(out, said->phase);
    cell_str(out, said->method);
    row_end(out);
}

void spmi_asserts_table(const struct spmi_findings *findings, struct buf *out)
{
    buf_text(out, "methods\tcount\t" SIGHTING_COLUMNS);
    for (size_t i = 0; i < findings->asserts.causes.count; i++) {
        const struct spmi_cause *cause = &findings->asserts.causes.items[i];
        cell_u64(out, cause->methods);
        cell_u64(out, cause->count);
        sighting_cells(cause->sightings, out);
    }
}

static void write_sighting(const void *model, size_t index, struct buf *out)
{
    const struct spmi_findings *findings = model;
    sighting_cells(spmi_sighting_at(&findings->asserts, index), out);
}

struct content *spmi_assert_methods_table(struct env *env, const struct spmi_findings *findings,
                                          struct error *err)
{
    const size_t count = findings->asserts.sightings.count;
    return rows_open(env, (struct rows){findings, SIGHTING_COLUMNS, write_sighting, count}, err);
}

void spmi_misses_table(const struct spmi_findings *findings, struct buf *out)
{
    buf_text(out, "methods\tcount\tmap\tcontext\n");
    for (size_t i = 0; i < findings->misses.maps.count; i++) {
        const struct spmi_map *map = &findings->misses.maps.items[i];
        cell_u64(out, map->methods);
        cell_u64(out, map->count);
        cell_str(out, map->name);
        cell_context(out, map->contexts.count ? map->contexts.items[0] : SPMI_NO_CONTEXT);
        row_end(out);
    }
}

double spmi_growth(const int64_t bytes[static 2])
{
    return bytes[0] ? (double)(bytes[1] - bytes[0]) * 100 / (double)bytes[0] : NAN;
}

static void totals_row(const struct spmi_compiles *compiles, enum spmi_group group, struct buf *out)
{
    const struct spmi_totals *totals = &compiles->totals[group];
    const bool results = compiles->has_results, bytes = compiles->has_bytes;
    const bool scores = compiles->has_scores;
    cell_text(out, spmi_group_names[group]);
    cell_if(out, results, totals->rows);
    cell_if(out, results, totals->misses[0]);
    cell_if(out, results, totals->misses[1]);
    cell_if(out, results, totals->errors[0]);
    cell_if(out, results, totals->errors[1]);
    cell_i64(out, totals->compared);
    cell_if(out, bytes, totals->bytes[0]);
    cell_if(out, bytes, totals->bytes[1]);
    cell_i64(out, totals->differing);
    cell_if(out, bytes, totals->smaller);
    cell_if(out, bytes, totals->larger);
    cell_if(out, bytes, totals->differing - totals->smaller - totals->larger);
    cell_if(out, bytes, totals->bytes_saved);
    cell_if(out, bytes, totals->bytes_added);
    cell_double(out, spmi_growth(totals->bytes));
    cell_if(out, compiles->has_instructions, totals->instructions[0]);
    cell_if(out, compiles->has_instructions, totals->instructions[1]);
    cell_double(out, scores ? totals->score[0] : NAN);
    cell_double(out, scores ? totals->score[1] : NAN);
    cell_if(out, scores, totals->score_better);
    cell_if(out, scores, totals->score_worse);
    cell_double(out, spmi_score_change(compiles, group));
    row_end(out);
}

void spmi_asm_diffs_table(const struct spmi_findings *findings, struct buf *out)
{
    buf_text(out, "group\tcontexts\tbase_miss\tdiff_miss\tbase_error\tdiff_error\tdiffed\t"
                  "base_bytes\tdiff_bytes\twith_diffs\timproved\tregressed\tsame_size\t"
                  "bytes_saved\tbytes_added\tbytes_percent\tbase_instructions\t"
                  "diff_instructions\tbase_score\tdiff_score\tscore_improved\tscore_regressed\t"
                  "score_percent\n");
    const struct spmi_compiles *compiles = &findings->compiles;
    for (enum spmi_group group = SPMI_OVERALL; group < SPMI_GROUPS && compiles->two_jits; group++)
        if (group == SPMI_OVERALL || compiles->has_groups)
            totals_row(compiles, group, out);
}

#define CHANGE_COLUMNS "context\tbase_bytes\tdiff_bytes\tchange\tpercent\tmethod\n"

static void change_row(const struct spmi_change *change, struct buf *out)
{
    cell_u64(out, change->context);
    cell_i64(out, change->bytes[0]);
    cell_i64(out, change->bytes[1]);
    cell_i64(out, change->bytes[1] - change->bytes[0]);
    cell_double(out, spmi_growth(change->bytes));
    cell_str(out, change->method);
    row_end(out);
}

static void write_regression(const void *model, size_t index, struct buf *out)
{
    const struct spmi_findings *findings = model;
    change_row(&findings->compiles.regressions.items[index], out);
}

struct content *spmi_regressions_table(struct env *env, const struct spmi_findings *findings,
                                       struct error *err)
{
    const size_t count = findings->compiles.regressions.count;
    return rows_open(env, (struct rows){findings, CHANGE_COLUMNS, write_regression, count}, err);
}

static void write_improvement(const void *model, size_t index, struct buf *out)
{
    const struct spmi_findings *findings = model;
    change_row(&findings->compiles.improvements.items[index], out);
}

struct content *spmi_improvements_table(struct env *env, const struct spmi_findings *findings,
                                        struct error *err)
{
    const size_t count = findings->compiles.improvements.count;
    return rows_open(env, (struct rows){findings, CHANGE_COLUMNS, write_improvement, count}, err);
}
