#include "views/check/problems.h"

void problems_table(const struct problems *problems, struct table *out)
{
    static const struct column columns[] = {{"severity"}, {"file"}, {"position"}, {"message"}, {0}};
    table_columns(out, columns);
    problems_rows(problems, SIZE_MAX, out);
}

void problems_rows(const struct problems *problems, size_t most, struct table *out)
{
    out->failed |= problems->failed;
    for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++) {
        for (size_t i = 0; i < problems->count && most; i++) {
            const struct problem *problem = &problems->items[i];
            if (problem->severity != severity)
                continue;
            table_text(out, severity_name(severity));
            table_text(out, problem->file);
            position_format(problem->position, table_draft(out));
            table_add_draft(out);
            table_text(out, problem->message);
            table_end_row(out);
            most--;
        }
    }
}
