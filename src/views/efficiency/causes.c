/* causes.tsv and collectives.tsv. */
#include "views/efficiency/views.h"

#include "analysis/scope.h"

#include <math.h>

enum {
    COLLECTIVES_IN_A_PART = 512
};

static void cause_row(const struct causes *causes, const struct cause *cause, struct table *out)
{
    const uint32_t name = causes->sites.items[cause->site].name;
    table_text(out, worker_name(causes->trace->workers[cause->worker].id).text);
    if (name == STRTAB_NONE)
        table_unknown(out);
    else
        table_str(out, strtab_get(&causes->trace->names, name));
    const double short_term = round(cause->short_term), long_term = round(cause->long_term);
    table_real(out, (short_term + long_term) / 1e9);
    table_real(out, short_term / 1e9);
    table_real(out, long_term / 1e9);
    sites_format(&causes->sites, cause->site, table_draft(out));
    table_add_draft(out);
    table_end_row(out);
}

int efficiency_causes_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"worker"},
                                            {"function"},
                                            {"waiting_s", COLUMN_REAL},
                                            {"short_term_s", COLUMN_REAL},
                                            {"long_term_s", COLUMN_REAL},
                                            {"call_path"},
                                            {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    const struct causes *causes = efficiency->causes;
    table_columns(out, columns);
    for (uint64_t i; table_next_part(out, causes->costs.count, &i);)
        cause_row(causes, &causes->costs.items[i], out);
    return 0;
}

static void collective_row(const struct causes *causes, const struct collective_row *row,
                           struct table *out)
{
    const struct trace *trace = causes->trace;
    table_u64_if(out, row->group > 0, row->group - 1u);
    table_u64(out, row->sequence);
    table_str(out, strtab_get(&trace->names, row->name));
    ranges_format(causes_members(causes, row->group), table_draft(out));
    table_add_draft(out);
    table_i64_if(out, row->bytes >= 0, row->bytes);
    table_i64(out, row->start);
    table_u64(out, trace->workers[row->last_worker].id.rank);
    table_real(out, (double)(row->last_arrival - row->start) / 1e9);
    table_real(out, (double)(row->end - row->last_arrival) / 1e9);
    table_end_row(out);
}

int efficiency_collectives_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"group", COLUMN_U64},
                                            {"sequence", COLUMN_U64},
                                            {"name"},
                                            {"ranks"},
                                            {"bytes", COLUMN_I64},
                                            {"start_ns", COLUMN_I64},
                                            {"last_rank", COLUMN_U64},
                                            {"skew_s", COLUMN_REAL},
                                            {"transfer_s", COLUMN_REAL},
                                            {0}};
    const struct efficiency *efficiency = table_keep(out, scope_efficiency(scope, err));
    if (!efficiency)
        return error_code(err);
    const struct causes *causes = efficiency->causes;
    table_columns(out, columns);
    const uint64_t parts =
        (causes->collective_count + COLLECTIVES_IN_A_PART - 1) / COLLECTIVES_IN_A_PART;
    for (uint64_t part; table_next_part(out, parts, &part);) {
        struct collective_row rows[COLLECTIVES_IN_A_PART];
        const uint64_t first = part * COLLECTIVES_IN_A_PART;
        const size_t count = MIN(causes->collective_count - first, COLLECTIVES_IN_A_PART);
        if (causes_read_collectives(causes, first, count, rows, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < count; i++)
            collective_row(causes, &rows[i], out);
    }
    return 0;
}
