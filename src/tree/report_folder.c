#include "tree/report_folder.h"

#include "views/html.h"

static int render_report(const struct place *place, struct buf *out, struct error *err)
{
    const struct family *family = place->scope.run->family;
    struct problems problems = {0};
    const int result = family->problems(&place->scope, &problems, err);
    html_open(out, str_of(family->title));
    html_section(out, "problems", "Problems", problems.count ? "" : "None.");
    for (size_t i = 0; i < problems.count; i++) {
        buf_text(out, "<p>");
        html_prose(out, str_of(problems.items[i].message));
    }
    html_section_end(out);
    html_close(out);
    problems_release(&problems);
    return result;
}

static const struct entry files[] = {
    {"index.html", "the verdict, tables and pictures on one page", .render = render_report}, {0}};

const struct entry report_entries[] = {
    {"report", "for a browser", .without = SELECT_ORIGIN, .children = files}, {0}};
