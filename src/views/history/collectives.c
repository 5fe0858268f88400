/* collectives.tsv: each group's collectives in order, and then the unfinished sends and receives.
 */
#include "views/history/views.h"

#include "analysis/hangs/attendance.h"
#include "formats/format.h"

static void add_ranks(struct table *out, const struct ranges *ranks)
{
    ranges_format(ranks, table_draft(out));
    table_add_draft(out);
}

static bool add_collective(struct table *out, const struct history *history, uint64_t row,
                           struct attendance *attendance)
{
    size_t after;
    BISECT(after, history->spans.count, history->spans.items[after].before <= row);
    const struct history_span *span = &history->spans.items[after - 1];
    const struct history_group *group = &history->groups.items[span->group];
    const uint64_t sequence = span->first + (row - span->before);
    if (!take_attendance(attendance, history, group, sequence))
        return false;
    if (!attendance->usual)
        return true; /* the recorder skipped this number */
    table_text(out, group->name);
    table_u64(out, sequence);
    table_text(out, attendance->usual->name);
    table_text(out, attendance->usual->sizes);
    add_ranks(out, &attendance->entered);
    add_ranks(out, &attendance->missing);
    add_ranks(out, &attendance->different);
    table_text(out, collective_state_name(attendance->state));
    table_text(out, group->description);
    table_end_row(out);
    return true;
}

static void add_transfer(struct table *out, const struct history *history,
                         const struct history_transfer *transfer)
{
    const struct history_operation *operation = &transfer->operation;
    const struct history_group *group = &history->groups.items[operation->group];
    const struct signature *called = &history->signatures.items[operation->signature];
    table_text(out, group->name);
    table_unknown(out);
    table_text(out, called->name);
    table_text(out, called->sizes);
    buf_u64(table_draft(out), history->ranks.items[transfer->rank].rank);
    table_add_draft(out);
    table_unknown(out);
    table_unknown(out);
    table_text(out, collective_state_name(COLLECTIVE_UNFINISHED));
    table_text(out, group->description);
    table_u64_if(out, operation->peer != NO_PEER, operation->peer);
    table_end_row(out);
}

int history_collectives_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"group"},
                                            {"sequence", COLUMN_U64},
                                            {"name"},
                                            {"sizes"},
                                            {"ranks"},
                                            {"missing"},
                                            {"different"},
                                            {"state"},
                                            {"description"},
                                            {"peer", COLUMN_U64},
                                            {0}};
    const struct history *history = table_keep(out, scope->run->format->history(scope, err));
    if (!history)
        return error_code(err);
    table_columns(out, columns);
    const uint64_t collectives = history->collective_count;
    struct attendance attendance = {0};
    bool fits = true;
    for (uint64_t row;
         fits && table_next_part(out, collectives + history->transfers.count, &row);) {
        if (row < collectives)
            fits = add_collective(out, history, row, &attendance);
        else
            add_transfer(out, history, &history->transfers.items[row - collectives]);
    }
    attendance_release(&attendance);
    return fits ? 0 : FAIL_MEMORY(err);
}
