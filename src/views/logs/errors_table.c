/* errors.tsv */
#include "views/logs/views.h"

#include "analysis/failures/roles.h"
#include "base/date.h"

int errors_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"ranks"}, {"role"}, {"time"}, {"text"}, {0}};
    static const char *const roles[] = {
        [ROLE_CAUSE] = "cause", [ROLE_CONSEQUENCE] = "consequence", [ROLE_SURVIVED] = "survived"};
    const struct log_report *report = table_keep(out, log_report_get(scope, err));
    if (!report)
        return error_code(err);
    struct error_groups groups = {0};
    const int result = error_groups_find(&groups, report, scope->selection, err);
    table_columns(out, columns);
    for (size_t i = 0; result == 0 && i < groups.count; i++) {
        const struct error_group *group = &groups.items[i];
        ranges_format(&group->ranks, table_draft(out));
        table_add_draft(out);
        table_text(out, roles[group->role]);
        table_text(out, group->time != NO_TIME ? time_text(group->time).text : NULL);
        table_text(out, group->text);
        table_end_row(out);
    }
    error_groups_release(&groups);
    return result;
}
