/* summary.txt: the findings, and then the first collective of each group that is not in order. */
#include "views/history/views.h"

#include "analysis/hangs/attendance.h"
#include "analysis/hangs/hangs.h"
#include "base/escape.h"
#include "views/check/problems.h"
#include "views/table/text.h"

#include <inttypes.h>

enum {
    SHOWN_GROUPS = 20
};

static void add_lines(const char *text, const char *indent, struct buf *out)
{
    for (struct str rest = str_of(text ? text : ""); rest.size;) {
        buf_text(out, indent);
        escape_plain(out, str_take_until(&rest, '\n'));
        buf_char(out, '\n');
    }
}

static int add_findings(const struct history *history, struct buf *out, struct error *err)
{
    struct evidence evidence;
    evidence_init(&evidence);
    const int result = hangs_evidence(history, NULL, &evidence, err);
    for (size_t i = 0; result == 0 && i < evidence.findings.count; i++) {
        const struct finding *finding = &evidence.findings.items[i];
        escape_plain(out, str_of(finding->text));
        buf_char(out, '\n');
        add_lines(finding->details, "  ", out);
        if (finding->unconfirmed)
            buf_text(out,
                     "  The job stopped here, or is still running: the dumps show no timeout.\n");
        buf_char(out, '\n');
    }
    evidence_release(&evidence);
    return result;
}

static void add_ranks(struct table *table, const struct ranges *ranks)
{
    ranges_format(ranks, table_draft(table));
    table_add_draft(table);
}

static void add_group(struct table *table, const struct history_group *group, uint64_t sequence,
                      const struct attendance *attendance)
{
    table_text(table, group->name);
    table_u64(table, sequence);
    table_text(table, attendance->usual ? attendance->usual->name : NULL);
    table_text(table, collective_state_name(attendance->state));
    add_ranks(table, &attendance->entered);
    add_ranks(table, attendance->different.count ? &attendance->different : &attendance->missing);
    table_text(table, group->description);
    table_end_row(table);
}

static int add_groups(const struct history *history, struct buf *out, struct error *err)
{
    static const struct text_column columns[] = {
        {{"group"}, -8, .longest = 8},         {{"sequence", COLUMN_U64}, 9, 1},
        {{"name"}, -20, 2, .longest = 20},     {{"state"}, -10, 2},
        {{"entered"}, -14, 2, .longest = 14},  {{"odd or missing"}, -14, 2, .longest = 14},
        {{"description"}, 0, 2, .longest = 40}};
    struct text_table text;
    struct table *table = NULL;
    struct attendance attendance = {0};
    size_t troubled = 0;
    bool fits = true;
    for (size_t i = 0; fits && i < history->groups.count; i++) {
        const struct history_group *group = &history->groups.items[i];
        uint64_t sequence;
        fits = find_first_trouble(&attendance, history, group, &sequence);
        if (!fits || !sequence || ++troubled > SHOWN_GROUPS)
            continue;
        if (!table) {
            buf_text(out, "\nThe first collective of each group that is not in order:\n\n");
            table = text_table_begin(&text, columns, COUNT_OF(columns), out);
        }
        add_group(table, group, sequence, &attendance);
    }
    if (table)
        text_table_end(&text);
    if (troubled > SHOWN_GROUPS)
        buf_printf(out, "... and %zu more groups in collectives.tsv\n", troubled - SHOWN_GROUPS);
    attendance_release(&attendance);
    return fits ? 0 : FAIL_MEMORY(err);
}

int history_summary(const struct history *history, struct buf *out, struct error *err)
{
    problems_banner(&history->problems, out);
    if (add_findings(history, out, err) < 0)
        return error_code(err);
    buf_printf(out, "Dumps: %zu of %" PRIu64 " ranks, with %zu group%s.\n", history->ranks.count,
               history->ranks.count + ranges_size(&history->unrecorded), history->groups.count,
               plural(history->groups.count));
    if (history->blind)
        buf_text(out, "They show what each rank has entered, but not what has finished.\n");
    return add_groups(history, out, err);
}
