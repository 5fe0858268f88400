#include "views/check/problems.h"

enum {
    BANNER_PROBLEMS = 3
};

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

void problems_banner(const struct problems *problems, struct buf *out)
{
    out->failed |= problems->failed;
    if (problems_count(problems, SEVERITY_ERROR))
        buf_text(out, "DAMAGED INPUT: what follows leaves out what could not be read.\n");
    if (problems_count(problems, SEVERITY_UNFINISHED))
        buf_text(out, "UNFINISHED RUN (still running, or killed): events and whole ranks may be "
                      "missing.\n");
    size_t count = 0;
    for (enum severity severity = SEVERITY_ERROR; severity < SEVERITY_NOTE; severity++) {
        for (size_t i = 0; i < problems->count; i++) {
            if (problems->items[i].severity != severity || ++count > BANNER_PROBLEMS)
                continue;
            buf_text(out, "  ");
            problem_format(&problems->items[i], out);
            buf_char(out, '\n');
        }
    }
    if (count > BANNER_PROBLEMS)
        buf_printf(out, "  ... and %zu more in check/problems.tsv\n", count - BANNER_PROBLEMS);
    if (count)
        buf_char(out, '\n');
}
