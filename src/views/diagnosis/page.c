/* index.html: the verdict for a browser, with the picture that shows it. */
#include "views/diagnosis/views.h"

#include "views/report/html.h"
#include "views/table/html.h"

enum {
    MOST_ROWS = 50
};

/* Prints each line between two pieces of markup, and empties `lines`. */
static void add_lines(struct buf *lines, const char *before, const char *after, struct buf *out)
{
    for (struct str rest = buf_str(lines); rest.size;) {
        buf_text(out, before);
        html_prose(out, str_take_until(&rest, '\n'));
        buf_text(out, after);
    }
    out->failed |= lines->failed;
    lines->size = 0;
}

static void add_findings(const struct diagnosis *diagnosis, struct buf *out)
{
    static const struct html_column columns[] = {
        {{"kind"}},
        {{"ranks"}, HTML_PATH},
        {{"time lost", COLUMN_REAL}, HTML_NUMBER, {UNIT_SECONDS}},
        {{"basis"}},
        {{"finding"}, HTML_PROSE},
        {{"from"}, HTML_PATH}};
    html_section(out, "findings", "Findings", "The most important first, as in findings.tsv.");
    struct html_table html;
    struct table *table = html_table_begin(&html, columns, COUNT_OF(columns), out);
    for (size_t i = 0; i < MIN(diagnosis->conclusions.count, (size_t)MOST_ROWS); i++) {
        const struct conclusion *conclusion = &diagnosis->conclusions.items[i];
        const struct diagnosed_run *source = conclusion_source(conclusion);
        table_text(table, finding_kind_name(conclusion->finding.kind));
        ranges_format(&conclusion->finding.ranks, table_draft(table));
        table_add_draft(table);
        table_real(table, conclusion->finding.lost_s);
        table_text(table, basis_name(conclusion->finding.basis));
        table_text(table, conclusion->finding.text);
        table_text(table, source ? source->path : NULL);
        table_end_row(table);
    }
    html_table_end(&html);
    html_section_end(out);
}

void diagnosis_page(const struct diagnosis *diagnosis, struct str picture, struct buf *out)
{
    const struct conclusion *first = &diagnosis->conclusions.items[0];
    struct buf lines = {0};
    html_open(out, STR("Diagnosis"));
    buf_text(out, "<header>\n<h1>Diagnosis</h1>\n</header>\n");
    if (diagnosis->damaged)
        buf_text(out, "<p class=\"alarm\">Some inputs are damaged, so this may not be all. See "
                      "check/problems.tsv.</p>\n");
    buf_text(out, "<div class=\"verdict\" id=\"verdict\">\n");
    conclusion_sentences(diagnosis, first, &lines);
    add_lines(&lines, "<div>", "</div>\n", out);
    conclusion_paths(first, &lines);
    add_lines(&lines, "<div class=\"about\">see ", "</div>\n", out);
    buf_text(out, "</div>\n");
    buf_release(&lines);

    if (picture.size) {
        buf_text(out, "<section id=\"picture\" class=\"picture\">\n");
        buf_str_add(out, picture);
        html_section_end(out);
    }
    add_findings(diagnosis, out);
    buf_text(out, "<footer>Made by rankfs.</footer>\n");
    html_close(out);
}
